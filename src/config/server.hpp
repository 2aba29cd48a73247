// From an entry to a Server.
#pragma once

#include "config/entry.hpp"

namespace mcpkeep::config {

Server read_server(Entry& entry);

}  // namespace mcpkeep::config
