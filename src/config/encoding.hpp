// From the bytes that an editor saved to UTF-8 text.
#pragma once

#include <string>
#include <string_view>

namespace mcpkeep::config {

// Converts UTF-16 and UTF-32, with or without a byte order mark, drops the mark, and ends every
// line with a line feed alone. Any other bytes stay as they are: see is_utf8.
std::string decoded(std::string bytes);

bool is_utf8(std::string_view text);

}  // namespace mcpkeep::config
