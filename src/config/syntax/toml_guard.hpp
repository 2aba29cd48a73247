// Refuses the TOML that toml++ 3.3 cannot be given: it recurses without a limit on dotted keys,
// searches a list for each of them, and has undefined behaviour on stray non-ASCII characters.
#pragma once

#include <optional>
#include <string>

#include "config/syntax/document.hpp"

namespace mcpkeep::config {

// Also replaces invisible spaces and comments with spaces, since the parser refuses the former.
std::optional<SyntaxError> guard_toml(std::string& text);

}  // namespace mcpkeep::config
