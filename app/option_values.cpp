#include "option_values.hpp"

#include "base/text.hpp"

namespace mcpkeep::app {

std::vector<std::string> comma_separated(const std::vector<std::string>& values) {
  std::vector<std::string> items;
  for (const std::string& value : values) {
    for (const std::string_view item : split(value, ',')) {
      if (!trimmed(item).empty()) items.emplace_back(trimmed(item));
    }
  }
  return items;
}

std::optional<std::string> variable(const config::Caller& caller, std::string_view name) {
  const auto found = caller.environment.find(name);
  if (found == caller.environment.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

}  // namespace mcpkeep::app
