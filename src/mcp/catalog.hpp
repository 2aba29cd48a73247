// What a server has said about itself: a plain value that outlives the process.
#pragma once

#include <string>
#include <vector>

#include "json/view.hpp"
#include "mcp/tool.hpp"
#include "mcp/versions.hpp"

namespace mcpkeep::mcp {

struct Greeting {
  Era era = Era::legacy;
  std::string version;
  json::Text result;  // of `initialize` or `server/discover`

  json::View server_info() const;
  // Absent if the server declares no tools.
  json::View tools_capability() const;

  bool operator==(const Greeting&) const = default;
};

struct ToolList {
  std::vector<Tool> tools;         // in the server's order, each name once
  std::vector<std::string> notes;  // on the tools that were repaired or withheld
  std::string cut_short;           // why there may be more tools than these, or empty
};

struct Catalog {
  Greeting greeting;
  ToolList list;
};

// Order does not count: some servers list a hash table.
bool same_tools(const std::vector<Tool>& a, const std::vector<Tool>& b);

}  // namespace mcpkeep::mcp
