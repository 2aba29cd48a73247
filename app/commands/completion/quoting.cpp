#include "commands/completion/quoting.hpp"

namespace mcpkeep::app {
namespace {

constexpr std::string_view special_in_double_quotes = "\"$`\\";
constexpr std::string_view special_unquoted = " \t\"$`\\'!#&()*;<>?[]^{|}~";

}  // namespace

TypedLine split_typed(std::string_view line) {
  TypedLine typed{.words = {""}};
  bool has_begun = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (typed.open_quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
      if (has_begun) typed.words.emplace_back();
      has_begun = false;
      continue;
    }
    has_begun = true;
    if (typed.open_quote == 0 && (c == '"' || c == '\'')) {
      typed.open_quote = c;
    } else if (typed.open_quote != 0 && c == typed.open_quote) {
      typed.open_quote = 0;
    } else if (c != '\\' || typed.open_quote == '\'') {
      typed.words.back() += c;
    } else if (++at < line.size()) {
      if (typed.open_quote != 0 && special_in_double_quotes.find(line[at]) == line.npos)
        typed.words.back() += c;
      typed.words.back() += line[at];
    }
  }
  return typed;
}

std::string quoted_for_bash(std::string_view text, char open_quote) {
  std::string spelled;
  for (const char c : text) {
    // Neither character can be escaped inside those quotes, so the quotes are closed and opened
    // again.
    if ((open_quote == '\'' && c == '\'') || (open_quote == '"' && c == '!')) {
      spelled += {open_quote, '\\', c, open_quote};
      continue;
    }
    const std::string_view special = open_quote == 0     ? special_unquoted
                                     : open_quote == '"' ? special_in_double_quotes
                                                         : std::string_view();
    if (special.find(c) != special.npos) spelled += '\\';
    spelled += c;
  }
  return spelled;
}

}  // namespace mcpkeep::app
