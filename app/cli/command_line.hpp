// From the words of the command line to a command that runs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace mcpkeep::app {

// Runs the command that `arguments` name, or prints help or a usage error. Returns the exit code.
int dispatch(std::vector<std::unique_ptr<Command>>& commands, std::vector<std::string> arguments,
             Invocation invocation);

// `dispatch` adds these two commands, which describe all the others. They read `commands` only when
// they run.
std::unique_ptr<Command> completion_command(const std::vector<Command::Description>& commands);
std::unique_ptr<Command> manual_command(const std::vector<Command::Description>& commands);

}  // namespace mcpkeep::app
