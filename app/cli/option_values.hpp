// Values that come from a flag or from a variable.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/load/load.hpp"

namespace mcpkeep::app {

// The value of an option that is a whole number in that range.
Result<std::uint64_t> whole_number(std::string_view option, std::string_view text,
                                   std::uint64_t least, std::uint64_t most);

// A time limit in whole seconds.
Result<Duration> seconds_of(std::string_view option, std::string_view text);

// The items of all the values, trimmed, without the empty ones.
std::vector<std::string> comma_separated(const std::vector<std::string>& values);

// An environment variable's value. An empty variable counts as unset.
std::optional<std::string> variable(const config::ProcessContext& context, std::string_view name);

}  // namespace mcpkeep::app
