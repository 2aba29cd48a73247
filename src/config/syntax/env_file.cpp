#include "config/syntax/env_file.hpp"

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "config/words.hpp"
#include "os/path.hpp"

namespace mcpkeep::config {
namespace {

constexpr std::string_view blanks = " \t";

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
}

// Consumes the line, but not its line feed.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(line.size());
  return line;
}

// Takes `NAME=`, or returns nothing.
std::optional<std::string_view> take_name(std::string_view& text) {
  if (text.starts_with("export ") || text.starts_with("export\t")) {
    text.remove_prefix(6);
    skip_blanks(text);
  }
  const std::string_view name = text.substr(0, text.find_first_of("=: \t\n"));
  if (name.empty() || plain_word(name, ".-") != name) return std::nullopt;
  text.remove_prefix(name.size());
  skip_blanks(text);
  if (!text.starts_with('=') && !text.starts_with(':')) return std::nullopt;
  text.remove_prefix(1);
  return name;
}

// Other backslashes stay, since they may belong to a password or a pattern.
std::optional<std::string> take_quoted(std::string_view& text) {
  const char quote = text.front();
  std::string value;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == quote) {
      text.remove_prefix(at + 1);
      return value;
    }
    const std::string_view pair = quote == '"' ? text.substr(at, 2) : "";
    if (pair == "\\n" || pair == "\\r") {
      value += text[++at] == 'n' ? '\n' : '\r';
    } else {
      if (pair == "\\\"" || pair == "\\\\") ++at;
      value += text[at];
    }
  }
  return std::nullopt;
}

// As in a shell, a comment starts only after a blank: `a#b` is a value.
std::string_view without_comment(std::string_view line) {
  return trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

Result<std::string, std::string_view> take_value(std::string_view& text, std::string_view home) {
  using namespace std::string_view_literals;
  std::string_view start = text;
  skip_blanks(start);
  if (start.empty() || "\"'`"sv.find(start.front()) == std::string_view::npos) {
    const std::string_view value = without_comment(take_line(text));
    if (value.starts_with("“") || value.starts_with("‘")) {
      return "the quotes are curly; use straight ones"sv;
    }
    return with_home(value, home);
  }
  text = start;
  auto value = take_quoted(text);
  if (!value) return "a quote is never closed; close it"sv;
  const std::string_view rest = trimmed(take_line(text));
  if (!rest.empty() && !rest.starts_with('#')) {
    return "text follows the closing quote; put the whole value in one pair of quotes"sv;
  }
  return std::move(*value);
}

}  // namespace

Result<EnvFile, EnvFileError> parse_env_file(std::string_view text, std::string_view home) {
  EnvFile file;
  for (std::size_t line = 1; !text.empty();) {
    const std::string_view before = text;
    skip_blanks(text);
    if (text.empty() || text.starts_with('\n') || text.starts_with('#')) {
      take_line(text);
    } else if (const auto name = take_name(text)) {
      auto value = take_value(text, home);
      if (!value) return EnvFileError{line, value.error()};
      file.variables.insert_or_assign(std::string(*name), std::move(*value));
    } else {
      file.skipped_lines.push_back(line);
      take_line(text);
    }
    if (!text.empty()) text.remove_prefix(1);
    line += std::ranges::count(before.substr(0, before.size() - text.size()), '\n');
  }
  return file;
}

}  // namespace mcpkeep::config
