// What may come next on a command line. It goes by the commands' descriptions alone: a value named
// SERVER, TOOL, ARGUMENT, FILE, DIR, PATH or CONFIG is completed as such in any command.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace mcpkeep::app {

struct Choice {
  std::string word;  // the whole word; it may not match what has been typed
  std::string help;
};

struct Choices {
  bool are_files = false;
  std::vector<Choice> words;
};

// `words` follow the program's name. The last is the one being typed.
Choices choices_after(const std::vector<std::string>& words,
                      const std::vector<Command::Description>& commands,
                      const config::ProcessContext& context);

}  // namespace mcpkeep::app
