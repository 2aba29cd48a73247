// A remote entry, in each client's spelling.
#pragma once

#include <optional>

#include "base/remote.hpp"
#include "config/entry/entry.hpp"

namespace mcpkeep::config {

// Returns nothing if the entry is for a local program.
std::optional<Remote> read_remote(Entry& entry);

}  // namespace mcpkeep::config
