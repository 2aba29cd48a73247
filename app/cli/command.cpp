#include "cli/command.hpp"

#include <algorithm>

namespace mcpkeep::app {

bool runs_server_command(const Command::Description& command) {
  return command.takes_command && command.name != "completion";
}

std::string synopsis_of(const Command::Description& command) {
  std::string text = "mcpkeep " + command.name;
  if (!std::ranges::all_of(command.options, &Option::is_positional)) text += " [OPTIONS]";
  for (const Option& option : command.options) {
    if (!option.is_positional()) continue;
    text += option.is_required ? " " + option.names : " [" + option.names + "]";
    if (option.is_list()) text += "...";
  }
  return runs_server_command(command) ? text + " [-- COMMAND...]" : text;
}

}  // namespace mcpkeep::app
