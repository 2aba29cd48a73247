#include "config/config.hpp"

#include <algorithm>

#include "config/glob.hpp"

namespace mcpkeep::config {

bool ToolFilter::permits(std::string_view tool) const {
  const auto matches = [tool](const std::string& glob) { return glob_matches(glob, tool); };
  return (!allow || std::ranges::any_of(*allow, matches)) && std::ranges::none_of(deny, matches);
}

}  // namespace mcpkeep::config
