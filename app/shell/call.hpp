// One call of one tool.
#pragma once

#include "shell/request.hpp"

namespace mcpkeep::app {

// The assignment names a server and a tool. Its arguments are used up.
std::unique_ptr<ShellRequest> call_request(ShellOptions& options, gateway::Gateway& gateway,
                                           Output& output);

}  // namespace mcpkeep::app
