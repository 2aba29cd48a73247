// Cutting a tool's result down for a model with little room.
#pragma once

#include <cstddef>
#include <optional>

#include "json/view.hpp"

namespace mcpkeep::mcp {

// The result with at most `limit` characters in its text blocks together, and a last block that
// says how many were left out; or nothing, if it has no more than that. `structuredContent` stays
// whole, as it must match its schema, but where it is all that there is, its cut JSON is added as
// text.
std::optional<json::Text> cut_result(json::View result, std::size_t limit);

}  // namespace mcpkeep::mcp
