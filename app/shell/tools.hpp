// The work of `mcpkeep tools`.
#pragma once

#include "shell/request.hpp"

namespace mcpkeep::app {

std::unique_ptr<ShellRequest> tools_request(const ShellOptions& options, gateway::Gateway& gateway,
                                            Output& output);

}  // namespace mcpkeep::app
