// What differs between the clients whose files are read. Keys that only one client has mean the
// same in every file, so they are not here: see keys.hpp.
#pragma once

#include <span>
#include <string_view>

namespace mcpkeep::config {

enum class Client {
  plain,
  claude_desktop,
  claude_code,
  cursor,
  vscode,
  windsurf,
  cline,
  roo,
  gemini,
  codex,
  zed,
  opencode,
  lmstudio,
  copilot,
};

enum class TimeoutUnit { unknown, seconds, milliseconds };

// The part of an entry in which a rule for variables applies.
enum class Reach { nowhere, in_env, everywhere };

struct Dialect {
  std::string_view name;
  std::string_view root_key;
  Client client;
  TimeoutUnit timeout_unit = TimeoutUnit::unknown;
  Reach bare_variables = Reach::nowhere;  // `$NAME`, without braces
  Reach unset_is_empty = Reach::nowhere;
};

std::span<const Dialect> dialects();
const Dialect& dialect_of(Client client);

}  // namespace mcpkeep::config
