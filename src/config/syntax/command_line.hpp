// Splitting a whole command line into words, with a shell's quotes and none of its other powers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace mcpkeep::config {

// A `${...}` stays whole, for expanding later. The error does not quote the line.
Result<std::vector<std::string>> split_command_line(std::string_view line);

}  // namespace mcpkeep::config
