// A tool's result as text, for callers that can take nothing else. What is not text leaves a
// marker.
#pragma once

#include <string>

#include "json/view.hpp"

namespace mcpkeep::mcp {

// Appends the text as a JSON string, copying the server's own escapes rather than decoding them.
// Returns whether the result is the tool's report of an error.
bool append_result_text(std::string& out, json::View result);

}  // namespace mcpkeep::mcp
