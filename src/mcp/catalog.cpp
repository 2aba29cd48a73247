#include "mcp/catalog.hpp"

#include <algorithm>
#include <unordered_set>

namespace mcpkeep::mcp {

json::View Greeting::server_info() const {
  const json::View stamped = result.view()["_meta"]["io.modelcontextprotocol/serverInfo"];
  return stamped ? stamped : result.view()["serverInfo"];
}

json::View Greeting::tools_capability() const {
  // Go and Rust write a capability that they lack as null.
  const json::View tools = result.view()["capabilities"]["tools"];
  return tools.has_value() ? tools : json::View();
}

bool same_tools(const std::vector<Tool>& a, const std::vector<Tool>& b) {
  if (a.size() != b.size()) return false;
  std::unordered_set<std::string_view> definitions;
  for (const Tool& tool : a) definitions.insert(tool.definition.text());
  return std::ranges::all_of(
      b, [&](const Tool& tool) { return definitions.contains(tool.definition.text()); });
}

}  // namespace mcpkeep::mcp
