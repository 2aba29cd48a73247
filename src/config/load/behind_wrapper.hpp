// The server that `mcpkeep stdio … --` runs when a client starts it for one of its entries. It
// reads the disk and blocks.
#pragma once

#include <span>

#include "config/load/inventory.hpp"

namespace mcpkeep::config {

// The wrapper is given `settings`, and the entry need not have been adopted yet. The client is
// assumed to have the context's variables, and to pass on those that its dialect does. The server
// gets the entry's name and origin.
Result<Server> server_behind_wrapper(const Item& item, std::span<const Wrapper::Setting> settings,
                                     const ProcessContext& context);

}  // namespace mcpkeep::config
