// The resident memory of processes. Nothing here waits for a disk.
#pragma once

#include <cstddef>
#include <optional>

namespace mcpkeep::process {

// Of a server and its descendants. Nothing, if it is gone.
std::optional<std::size_t> resident_bytes(int server);

// Without any descendant's. Zero if the system does not say.
std::size_t own_resident_bytes();

}  // namespace mcpkeep::process
