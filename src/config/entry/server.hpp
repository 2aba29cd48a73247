// From an entry to a Server.
#pragma once

#include "config/entry/entry.hpp"

namespace mcpkeep::config {

Server read_server(Entry& entry);

}  // namespace mcpkeep::config
