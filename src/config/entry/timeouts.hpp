// An entry's timeouts, from our keys and from other clients' in their units.
#pragma once

#include "config/entry/entry.hpp"

namespace mcpkeep::config {

void read_timeouts(Entry& entry, Server& server);

}  // namespace mcpkeep::config
