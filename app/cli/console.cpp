#include "cli/console.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "cli/json.hpp"
#include "os/terminal.hpp"

namespace mcpkeep::app {
namespace {

std::size_t columns_of(int terminal) {
  const std::size_t columns = terminal_columns(terminal);
  return columns >= 20 ? columns : 80;
}

bool is_dumb(const Environment& environment) {
  return value_of(environment, "TERM") == "dumb";
}

}  // namespace

std::string Style::painted(Ink ink, std::string_view text) const {
  if (!colour) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), text);
}

Style style_of_stdout(const Environment& environment) {
  if (!is_terminal(standard_output)) return {};
  const bool colour = !is_dumb(environment) && value_of(environment, "NO_COLOR").empty();
  return {true, colour, columns_of(standard_output)};
}

Console::Console(const Environment& environment) : style_(style_of_stdout(environment)) {
  if (!is_dumb(environment) && is_terminal(standard_error))
    status_columns_ = columns_of(standard_error);
}

void Console::print(std::string text) {
  erase_status();
  writer_.write(standard_output, std::move(text));
}

void Console::print_foreign(std::string text) {
  if (style_.terminal && !text.empty()) {
    text = printable_lines(text);
    if (!text.ends_with('\n')) text += '\n';
  }
  print(std::move(text));
}

void Console::print_json(json::View value) {
  print(shown_json(value, style_.terminal));
}

void Console::tell(std::string_view line) {
  erase_status();
  writer_.write(standard_error, printable_lines(line) + "\n");
}

void Console::mention(std::string_view line) {
  if (!writer_.is_behind()) tell(line);
}

bool Console::show_status(std::string_view line) {
  if (status_columns_ == 0) return false;
  if (writer_.is_behind()) return true;
  // No character takes more columns than bytes, so this cannot wrap.
  std::string shown = shortened(printable_line(line), status_columns_ - 4);
  const std::size_t old = std::exchange(status_shown_, shown.size());
  writer_.write(standard_error, fmt::format("\r{:{}}\r{}", "", old, shown));
  return true;
}

void Console::when_written(Once<> done) {
  erase_status();
  writer_.when_written(std::move(done));
}

void Console::erase_status() {
  if (status_shown_ == 0) return;
  writer_.write(standard_error, fmt::format("\r{:{}}\r", "", std::exchange(status_shown_, 0)));
}

}  // namespace mcpkeep::app
