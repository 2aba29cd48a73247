#include "command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <charconv>

#include "base/file.hpp"
#include "base/text.hpp"

namespace mcpkeep::app {

int complain(std::string_view message, int code) {
  static_cast<void>(write_all(STDERR_FILENO, "mcpkeep: " + printable_lines(message) + "\n"));
  return code;
}

int complain_of_usage(std::string_view command, std::string_view message) {
  return complain(fmt::format("{}\nSee `mcpkeep {} --help`.", message, command), exit_usage);
}

Result<std::uint64_t> whole_number(std::string_view option, std::string_view text,
                                   std::uint64_t least, std::uint64_t most) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= least &&
      number <= most) {
    return number;
  }
  return Error{fmt::format("{} must be a whole number from {} to {}, not {}", option, least, most,
                           quote(text))};
}

Result<Duration> seconds_of(std::string_view option, std::string_view text) {
  // The clock counts nanoseconds in 64 bits, which hold this twice.
  const auto seconds = whole_number(option, text, 1, UINT32_MAX);
  if (!seconds) return seconds.error();
  return Duration(std::chrono::seconds(*seconds));
}

}  // namespace mcpkeep::app
