// What must be checked outside a client's file before adopting it. These functions block.
#pragma once

#include <string>

#include "config/load/inventory.hpp"

namespace mcpkeep::app::adopt {

// The absolute path to write for mcpkeep. A link on the PATH is preferred, since it survives
// upgrades.
Result<std::string> own_program(const config::ProcessContext& context);

enum class Tracking { untracked, tracked, unknown };

// Whether Git tracks the file that `path` leads to.
Tracking tracking_of(const std::string& path, const config::ProcessContext& context);

// A reason that names the file in which the client allows or denies servers by their commands, or
// "". A wrapper would make an allowed server fail, and let a denied one run.
std::string reason_in_command_rules(const config::File& file, const std::string& project,
                                    const config::ProcessContext& context);

}  // namespace mcpkeep::app::adopt
