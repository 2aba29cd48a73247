// A tool's definition, made valid for a strict client and otherwise left as the server wrote it.
#pragma once

#include <string>

#include "base/result.hpp"
#include "json/view.hpp"
#include "mcp/versions.hpp"

namespace mcpkeep::mcp {

struct Tool {
  std::string name;
  json::Text definition;  // compact; `inputSchema` is an object with "type": "object"

  bool operator==(const Tool&) const = default;
};

struct CheckedTool {
  Tool tool;
  std::string repairs;  // what was changed, or empty
};

// The error says why the tool cannot be offered.
Result<CheckedTool> check_tool(json::View definition, Era era);

}  // namespace mcpkeep::mcp
