#pragma once

#include <memory>
#include <string>
#include <vector>

#include "command.hpp"

namespace mcpkeep::app {

// Runs the command that `arguments` name, or prints help or a usage error. Returns the exit code.
int dispatch(const std::vector<std::unique_ptr<Command>>& commands,
             std::vector<std::string> arguments, Invocation invocation);

}  // namespace mcpkeep::app
