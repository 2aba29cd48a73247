#include "cli/json.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"

namespace mcpkeep::app {

std::string printable_json(std::string_view text) {
  // Of what JSON may hold unescaped, only DEL is not spelled out as JSON would have it.
  std::string escaped;
  for (const std::string_view part : split(text, '\x7f')) {
    escaped.append(part.data() == text.data() ? "" : "\\u007f").append(part);
  }
  return printable_lines(escaped);
}

std::string shown_json(json::View value, bool for_terminal) {
  // Indenting multiplies the size by the depth, and nobody reads this much on a terminal.
  constexpr std::size_t largest_indented = mebibyte;
  std::string text;
  if (for_terminal && value.text().size() <= largest_indented) {
    text = json::indented(value);
  } else {
    json::append_compact(text, value);
  }
  text += '\n';
  if (for_terminal) return printable_json(text);
  return text;
}

void write_strings(json::Writer& out, const std::vector<std::string>& strings) {
  out.begin_array();
  for (const std::string& text : strings) out.string(text);
  out.end_array();
}

void write_string_or_null(json::Writer& out, std::string_view text) {
  text.empty() ? out.null() : out.string(text);
}

}  // namespace mcpkeep::app
