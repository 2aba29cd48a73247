// Values that come from a flag or from a variable.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/load.hpp"

namespace mcpkeep::app {

// The items of all the values, trimmed, without the empty ones.
std::vector<std::string> comma_separated(const std::vector<std::string>& values);

// One that is empty counts as unset.
std::optional<std::string> variable(const config::Caller& caller, std::string_view name);

}  // namespace mcpkeep::app
