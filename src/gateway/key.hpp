// What an API key allows, as a plain value. It holds nothing of the key's own text.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "mcp/tool.hpp"

namespace mcpkeep::gateway {

struct Rate {
  std::uint32_t count;
  Duration period;

  // As in "60/min".
  static std::optional<Rate> parse(std::string_view text);
  std::string text() const;
  bool operator==(const Rate&) const = default;
};

struct Key {
  std::string name;
  std::string account;  // tells keys apart, and is the same on every instance
  bool is_admin = false;
  // Globs. Without a list there is no limit.
  std::optional<std::vector<std::string>> servers;
  std::optional<std::vector<std::string>> tools;  // TOOL or SERVER/TOOL, by the server's own names
  bool is_read_only = false;
  std::optional<Rate> rate;

  // False also if each of `tools` names another server.
  bool may_use(std::string_view server) const;
  bool limits_tools() const { return tools || is_read_only; }
  // As far as the names tell.
  bool may_name(std::string_view server, std::string_view tool) const;
  bool may_call(std::string_view server, const mcp::Tool& tool) const;

  bool operator==(const Key&) const = default;
};

// Shared by a key's sessions and calls, and by its visible catalogs. Null where there are no keys.
using SharedKey = std::shared_ptr<const Key>;

}  // namespace mcpkeep::gateway
