// The random id by which an mcpkeep recognises itself. An entry whose url leads back to its own
// /mcp would list each tool again under a longer name, without end. The address cannot show that,
// since a proxy or an alias may lie between.
#pragma once

#include <string>

#include "mcp/catalog.hpp"
#include "os/file.hpp"

namespace mcpkeep::mcp {

// The key in `_meta` of the greeting for all servers. Only another mcpkeep is sent it.
inline constexpr std::string_view own_id_key = "mcpkeep/instance";

// The id of this process, as JSON.
inline json::View own_id() {
  static const std::string text = '"' + random_hex(8) + '"';
  return json::View::trusted(text);
}

inline bool is_own(const Greeting& greeting) {
  return greeting.result.view()["_meta"][own_id_key].text() == own_id().text();
}

}  // namespace mcpkeep::mcp
