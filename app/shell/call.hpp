// One call of one tool.
#pragma once

#include "shell/request.hpp"

namespace mcpkeep::app {

// The options name a server and a tool. Their arguments are moved out.
std::unique_ptr<ShellRequest> call_request(ShellOptions& options, gateway::Gateway& gateway,
                                           Output& output);

}  // namespace mcpkeep::app
