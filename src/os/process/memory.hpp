// The resident memory of processes. Nothing here waits for a disk.
#pragma once

#include <cstddef>
#include <optional>

namespace mcpkeep::process {

// Counts a server and its descendants. Returns nothing if the server is gone.
std::optional<std::size_t> resident_bytes(int server);

// Counts our own process alone. Zero if the system does not say.
std::size_t own_resident_bytes();

}  // namespace mcpkeep::process
