// Tools' definitions in a form that changes only when their meaning does, and the difference
// between two of those. It does no I/O.
#pragma once

#include <string>
#include <vector>

#include "json/view.hpp"
#include "mcp/tool.hpp"

namespace mcpkeep::app {

// `{"tools": [...]}`, with tools and members in the order of their names and strings spelled one
// way.
json::Text snapshot_of(const std::vector<mcp::Tool>& tools);

// Printable lines that name each value that was removed (`-`) or added (`+`), tool by tool. Empty
// if the two say the same, in whatever order and spelling.
std::string difference(json::View recorded, json::View current);

}  // namespace mcpkeep::app
