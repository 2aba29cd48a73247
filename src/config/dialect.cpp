#include "config/dialect.hpp"

#include <algorithm>

namespace mcpkeep::config {
namespace {

using enum TimeoutUnit;
using enum Reach;

constexpr Dialect table[] = {
    {Client::plain, "plain"},
    {Client::claude_desktop, "claude-desktop"},
    {Client::claude_code, "claude-code", "mcpServers", milliseconds},
    {Client::cursor, "cursor"},
    {Client::vscode, "vscode", "servers", unknown, nowhere, everywhere},
    {Client::windsurf, "windsurf", "mcpServers", unknown, nowhere, everywhere},
    {Client::cline, "cline", "mcpServers", seconds},
    {Client::roo, "roo", "mcpServers", seconds},
    {Client::gemini, "gemini", "mcpServers", milliseconds, everywhere, in_env},
    {Client::codex, "codex", "mcp_servers"},
    // Zed went from milliseconds to seconds, and a file does not say which version it is for.
    {Client::zed, "zed", "context_servers"},
    {Client::opencode, "opencode", "mcp", milliseconds, nowhere, everywhere},
    {Client::lmstudio, "lmstudio"},
    {Client::copilot, "copilot", "mcpServers", milliseconds, in_env},
};

}  // namespace

std::span<const Dialect> dialects() {
  return table;
}

const Dialect& dialect_of(Client client) {
  return *std::ranges::find(table, client, &Dialect::client);
}

}  // namespace mcpkeep::config
