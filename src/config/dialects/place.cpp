#include "config/dialects/place.hpp"

#include <algorithm>
#include "os/file_status.hpp"
#include "os/folders.hpp"
#include "os/path.hpp"

namespace mcpkeep::config {
namespace {

using enum Client;

struct KnownPath {
  std::string_view path;
  Client client;
};

// A client's file is recognised by the end of its path, so that a copy elsewhere is read in the
// same way.
constexpr KnownPath endings[] = {
    {"/mcpkeep/mcp.json", plain},
    {"/claude_desktop_config.json", claude_desktop},
    {"/.claude.json", claude_code},
    {"/.mcp.json", claude_code},
    {"/managed-mcp.json", claude_code},
    {"/.cursor/mcp.json", cursor},
    {"/.vscode/mcp.json", vscode},
    {"/.vscode/settings.json", vscode},
    {"/User/mcp.json", vscode},
    {"/User/settings.json", vscode},
    {"/windsurf/mcp_config.json", windsurf},
    {"/devin/mcp_config.json", windsurf},
    {"/cline_mcp_settings.json", cline},
    {"/.cline/mcp.json", cline},
    {"/settings/mcp_settings.json", roo},
    {"/.roo/mcp.json", roo},
    {"/.gemini/settings.json", gemini},
    {"/gemini-cli/settings.json", gemini},
    {"/.codex/config.toml", codex},
    {"/zed/settings.json", zed},
    {"/.zed/settings.json", zed},
    {"/opencode.json", opencode},
    {"/opencode.jsonc", opencode},
    {"/.lmstudio/mcp.json", lmstudio},
    {"/.copilot/mcp-config.json", copilot},
    {"/.github/mcp.json", copilot},
};

constexpr std::string_view client_folders[] = {
    ".cursor", ".vscode", ".gemini", ".codex",  ".roo",
    ".zed",    ".github", ".cline",  ".claude", ".opencode",
};

// Under the home, these hold a user's files at any depth.
constexpr std::string_view home_folders[] = {
    ".cursor",  ".gemini",   ".codex",   ".cline",
    ".codeium", ".lmstudio", ".copilot", "Library/Application Support",
};

// Likewise under the XDG config home.
constexpr std::string_view config_folders[] = {
    "mcpkeep",  "Claude", "Code",     "Code - Insiders", "VSCodium",
    "Windsurf", "Cursor", "opencode", "devin",           "zed",
};

// Folders are compared by identity and not by name, since a home is often reached through a link.
bool is_inside(std::string_view path, std::string_view base, std::string_view name) {
  if (base.empty()) return false;
  const std::string folder = resolved(base, name);
  if (!exists(folder)) return false;
  for (std::string above(path); above != "/";) {
    above = folder_of(above);
    if (is_same_file(above, folder)) return true;
  }
  return false;
}

bool is_in_usual_place(const std::string& path, const Environment& environment) {
  const std::string_view home = value_of(environment, "HOME");
  const std::string_view name = base_name(path);
  if (name == ".claude.json" || name == "managed-mcp.json") return true;
  if (path == "/etc/gemini-cli/settings.json") return true;
  // Some clients keep plugins, and checkouts of projects, in their own folder.
  if (name == ".mcp.json" || path.find("/worktrees/") != std::string::npos) return false;
  const std::string configs = config_home(environment);
  return std::ranges::any_of(home_folders, [&](auto own) { return is_inside(path, home, own); }) ||
         std::ranges::any_of(config_folders,
                             [&](auto own) { return is_inside(path, configs, own); });
}

}  // namespace

Place place_of(const std::string& path, const ProcessContext& context) {
  if (is_descriptor(path) || !is_regular_file(path))
    return {.folder = context.directory, .root = context.directory};
  Place place{.folder = folder_of(path)};
  for (const auto& [ending, client] : endings) {
    if (path.ends_with(ending)) place.client = client;
  }
  if (folder_of(place.folder).ends_with("/User/profiles")) place.client = vscode;
  const auto is_moved_home = [&](std::string_view variable) {
    return is_same_file(place.folder, std::string(value_of(context.environment, variable)));
  };
  const bool is_codex_home = path.ends_with("/config.toml") && is_moved_home("CODEX_HOME");
  const bool is_copilot_home = path.ends_with("/mcp-config.json") && is_moved_home("COPILOT_HOME");
  if (is_copilot_home) place.client = copilot;
  if (is_codex_home) place.client = codex;
  place.per_user = is_codex_home || is_copilot_home ||
                   (place.client && is_in_usual_place(path, context.environment));
  if (place.per_user) {
    place.root = context.directory;
  } else if (std::ranges::count(client_folders, base_name(place.folder)) > 0) {
    place.root = folder_of(place.folder);
  } else {
    place.root = place.folder;
  }
  return place;
}

}  // namespace mcpkeep::config
