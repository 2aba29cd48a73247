#include "cli/option_values.hpp"

#include <fmt/core.h>

#include <charconv>

#include "base/text.hpp"

namespace mcpkeep::app {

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

std::vector<std::string> comma_separated(const std::vector<std::string>& values) {
  std::vector<std::string> items;
  for (const std::string& value : values) {
    for (const std::string_view item : split(value, ',')) {
      if (!trimmed(item).empty()) items.emplace_back(trimmed(item));
    }
  }
  return items;
}

std::optional<std::string> variable(const config::ProcessContext& context, std::string_view name) {
  const auto found = context.environment.find(name);
  if (found == context.environment.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

}  // namespace mcpkeep::app
