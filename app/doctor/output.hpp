// Printing the report of a command that runs no loop, and so may wait for its reader.
#pragma once

#include <string>
#include <string_view>

#include "base/launch.hpp"
#include "json/view.hpp"

namespace mcpkeep::app {

// These return 0 or an errno value. The text is already printable.
[[nodiscard]] int print_report(std::string text, const Environment& environment);
[[nodiscard]] int print_report(json::View value, const Environment& environment);

}  // namespace mcpkeep::app
