#include "config/dialects/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

#include "base/text.hpp"
#include "config/dialects/file.hpp"
#include "config/words.hpp"

namespace mcpkeep::config {
namespace {

template <auto member>
constexpr Setting setting_for(std::string_view name, std::int64_t least, std::int64_t most) {
  using Value = std::remove_reference_t<decltype(Limits().*member)>;
  return {
      name, least, most,
      [](Limits& limits, std::int64_t value) { limits.*member = static_cast<Value>(value); },
      [](const Limits& limits) { return static_cast<std::int64_t>(limits.*member / Value(1)); }};
}

constexpr std::int64_t most_bytes = std::int64_t{1} << 40;
constexpr std::int64_t most_items = 10'000'000;

constexpr Setting setting_table[] = {
    setting_for<&Limits::max_message_bytes>("max_message_bytes", 1, most_bytes),
    setting_for<&Limits::max_json_depth>("max_json_depth", 1, 10'000),
    setting_for<&Limits::max_tools>("max_tools", 1, most_items),
    setting_for<&Limits::max_name_length>("max_name_length", 24, 64),
    setting_for<&Limits::max_result_chars>("max_result_chars", 0, most_bytes),
    setting_for<&Limits::max_connections>("max_connections", 1, most_items),
    setting_for<&Limits::max_open_calls>("max_open_calls", 1, most_items),
    setting_for<&Limits::max_sessions>("max_sessions", 1, most_items),
    setting_for<&Limits::max_copies>("max_copies", 1, most_items),
    setting_for<&Limits::max_processes>("max_processes", 0, most_items),
    setting_for<&Limits::memory_budget_mb>("memory_budget_mb", 0, most_items),
    setting_for<&Limits::max_queue_bytes>("max_queue_bytes", 1, most_bytes),
    setting_for<&Limits::max_buffer_bytes>("max_buffer_bytes", 1, most_bytes),
    setting_for<&Limits::max_header_bytes>("max_header_bytes", 1, mebibyte),
    setting_for<&Limits::stderr_tail_bytes>("stderr_tail_bytes", 1, 16 * mebibyte),
    setting_for<&Limits::http_timeout_ms>("http_timeout_ms", 1, max_duration_ms),
    setting_for<&Limits::session_timeout_ms>("session_timeout_ms", 1, max_duration_ms),
    setting_for<&Limits::daemon_idle_timeout_ms>("daemon_idle_timeout_ms", 1, max_duration_ms),
    setting_for<&Limits::list_wait_ms>("list_wait_ms", 1, max_duration_ms),
    setting_for<&Limits::list_timeout_ms>("list_timeout_ms", 1, max_duration_ms),
};

constexpr std::string_view incidental_env_key = "incidental_env";
// The list is limited because each glob is matched against each variable of each entry.
constexpr std::size_t most_incidental_globs = 256;

std::optional<LoadError> read_incidental_env(const File& file, json::View list, Config& config) {
  LoadError error = file.error(
      list, fmt::format(R"("{}" must be a list of up to {} names, such as ["MY_AGENT_*"])",
                        incidental_env_key, most_incidental_globs));
  if (list.has_value() && !list.is_array()) return error;
  std::size_t count = 0;
  for (const json::View glob : list.elements()) {
    if (!glob.is_string() || ++count > most_incidental_globs) return error;
    config.incidental_env.push_back(glob.string());
  }
  return std::nullopt;
}

std::string unknown_setting(std::string_view name) {
  std::vector<std::string_view> names = {incidental_env_key};
  for (const Setting& setting : setting_table) names.push_back(setting.name);
  const auto meant = NearMisses(names).meant_by(name);
  return fmt::format("{} is not a setting{}", quote(name),
                     meant ? fmt::format("; did you mean \"{}\"?", *meant) : ", so it is ignored");
}

}  // namespace

std::span<const Setting> settings() {
  return setting_table;
}

std::optional<LoadError> read_settings(const File& file, Config& config) {
  const json::View object = file.top("mcpkeep");
  if (!object.has_value()) return std::nullopt;
  if (!file.may_set_limits) {
    config.warnings.push_back(file.located(
        object, "\"mcpkeep\" is ignored in a project's file unless --config names the file"));
    return std::nullopt;
  }
  if (!object.is_object()) return file.error(object, "\"mcpkeep\" must be an object of settings");
  for (const auto& [key, value] : object.members()) {
    const std::string name = key.string();
    const Setting* setting = std::ranges::find(setting_table, name, &Setting::name);
    if (name == incidental_env_key) {
      if (auto error = read_incidental_env(file, value, config)) return error;
    } else if (setting == std::end(setting_table)) {
      config.warnings.push_back(file.located(key, unknown_setting(name)));
    } else if (const auto number = value.integer();
               number && *number >= setting->least && *number <= setting->most) {
      setting->store(config.limits, *number);
    } else if (value.has_value()) {
      return file.error(value, fmt::format("\"{}\" must be a whole number from {} to {}", name,
                                           setting->least, setting->most));
    }
  }
  return std::nullopt;
}

}  // namespace mcpkeep::config
