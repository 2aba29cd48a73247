#include "gateway/key.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "config/glob.hpp"

namespace mcpkeep::gateway {
namespace {

constexpr std::uint32_t highest_rate = 1'000'000;
constexpr std::pair<std::string_view, Duration> rate_units[] = {{"s", std::chrono::seconds(1)},
                                                                {"min", std::chrono::minutes(1)},
                                                                {"h", std::chrono::hours(1)},
                                                                {"day", std::chrono::hours(24)}};

// The tool's part of a glob, if the glob holds for that server.
std::optional<std::string_view> part_for(std::string_view server, std::string_view glob) {
  const std::size_t slash = glob.rfind('/');
  if (slash == std::string_view::npos) return glob;
  if (!config::glob_matches(glob.substr(0, slash), server)) return std::nullopt;
  return glob.substr(slash + 1);
}

}  // namespace

std::optional<Rate> Rate::parse(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || number == 0 || number > highest_rate || !text.starts_with('/'))
    return std::nullopt;
  for (const auto& [unit, length] : rate_units) {
    if (text.substr(1) == unit) return Rate{number, length};
  }
  return std::nullopt;
}

std::string Rate::text() const {
  const auto is_ours = [this](const auto& unit) { return unit.second == period; };
  return fmt::format("{}/{}", count, std::ranges::find_if(rate_units, is_ours)->first);
}

bool Key::may_use(std::string_view server) const {
  const auto matches = [&](const std::string& glob) { return config::glob_matches(glob, server); };
  const auto applies = [&](const std::string& glob) { return part_for(server, glob).has_value(); };
  return (!servers || std::ranges::any_of(*servers, matches)) &&
         (!tools || std::ranges::any_of(*tools, applies));
}

bool Key::may_name(std::string_view server, std::string_view tool) const {
  return !tools || std::ranges::any_of(*tools, [&](const std::string& glob) {
    const auto part = part_for(server, glob);
    return part && config::glob_matches(*part, tool);
  });
}

bool Key::may_call(std::string_view server, const mcp::Tool& tool) const {
  return may_name(server, tool.name) &&
         (!is_read_only || tool.definition.view()["annotations"]["readOnlyHint"].is_true());
}

}  // namespace mcpkeep::gateway
