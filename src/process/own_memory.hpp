// Our own process's memory.
#pragma once

#include <cstddef>

namespace mcpkeep::process {

// Without any descendant's. Zero if the system does not say. It waits for no disk.
std::size_t own_resident_bytes();

}  // namespace mcpkeep::process
