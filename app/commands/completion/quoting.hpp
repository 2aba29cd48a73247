// A command line as far as it has been typed into bash, which alone among the shells leaves its
// splitting and quoting to us.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mcpkeep::app {

struct TypedLine {
  std::vector<std::string> words;  // unquoted; the last is being typed, and may be empty
  char open_quote = 0;
};

// Nothing is expanded.
TypedLine split_typed(std::string_view line);

// What to type, where that quote is open, for the shell to read `text`.
std::string quoted_for_bash(std::string_view text, char open_quote);

}  // namespace mcpkeep::app
