#include "cli/print.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/text.hpp"
#include "cli/json.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"

namespace mcpkeep::app {

void remark(std::string_view message) {
  static_cast<void>(write_patiently(STDERR_FILENO, "mcpkeep: " + printable_lines(message) + "\n"));
}

int complain(std::string_view message, int code) {
  remark(message);
  return code;
}

int complain_of_usage(std::string_view command, std::string_view message) {
  return complain(fmt::format("{}\nSee `mcpkeep {} --help`.", message, command), exit_usage);
}

int print(std::string_view text) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const int error = write_patiently(STDOUT_FILENO, text);
  if (error == 0) return 0;
  if (error == EPIPE) return exit_for_signal(SIGPIPE);
  return complain("cannot write to stdout: " + errno_text(error), exit_failure);
}

int print_json(std::string_view text) {
  return print(shown_json(json::View::trusted(text), ::isatty(STDOUT_FILENO) != 0));
}

std::optional<bool> ask_yes_or_no(int fd, std::string_view question) {
  constexpr std::size_t longest_answer = 256;
  static_cast<void>(write_patiently(fd, fmt::format("{} [y/N] ", question)));
  std::string answer;
  char c = 0;
  while (answer.size() < longest_answer && ::read(STDIN_FILENO, &c, 1) == 1 && c != '\n')
    answer += c;
  // No terminal has echoed the end of the line.
  if (c != '\n' || ::isatty(STDIN_FILENO) == 0) static_cast<void>(write_patiently(fd, "\n"));
  if (c == 0) return std::nullopt;
  return equals_ignoring_case(trimmed(answer), "y") || equals_ignoring_case(trimmed(answer), "yes");
}

}  // namespace mcpkeep::app
