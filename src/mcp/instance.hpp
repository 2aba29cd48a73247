// How an mcpkeep knows itself. An entry whose url leads back to its own /mcp would list each tool
// again under a longer name, without end. No address tells that: a proxy or an alias may lie
// between.
#pragma once

#include <string>

#include "mcp/catalog.hpp"
#include "os/file.hpp"

namespace mcpkeep::mcp {

// Of `_meta`, in the greeting of all servers as one. Only another mcpkeep is told.
inline constexpr std::string_view instance_key = "mcpkeep/instance";

// This process's, as JSON.
inline json::View own_instance() {
  static const std::string text = '"' + random_hex(8) + '"';
  return json::View::trusted(text);
}

inline bool is_own(const Greeting& greeting) {
  return greeting.result.view()["_meta"][instance_key].text() == own_instance().text();
}

}  // namespace mcpkeep::mcp
