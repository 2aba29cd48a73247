#include "config/identity.hpp"

#include <algorithm>
#include <map>

#include "config/environment.hpp"

namespace mcpkeep::config {
namespace {

// docs/daemon.md lists these. A change to any list here costs the cached catalogs of those who have
// such a variable.
constexpr std::string_view incidental_names[] = {
    // shells and terminals
    "_", "SHLVL", "PWD", "OLDPWD", "TERM", "COLORTERM", "COLORFGBG", "COLUMNS", "LINES", "NO_COLOR",
    "LS_COLORS", "VTE_VERSION", "WINDOWID", "WINDOW", "STY", "TMUX", "TMUX_PANE", "GPG_TTY",
    "SSH_TTY", "SSH_CLIENT", "SSH_CONNECTION", "WT_SESSION", "WT_PROFILE_ID", "WSL_INTEROP",
    "ITERM_SESSION_ID", "TERMINATOR_UUID", "TILIX_ID", "SHELL_SESSION_ID", "STARSHIP_SESSION_KEY",
    // desktops
    "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "MANAGERPID", "MEMORY_PRESSURE_WATCH",
    "MEMORY_PRESSURE_WRITE", "DESKTOP_STARTUP_ID", "XDG_ACTIVATION_TOKEN", "XDG_VTNR",
    "CHROME_DESKTOP", "ORIGINAL_XDG_CURRENT_DESKTOP", "BAMF_DESKTOP_FILE_HINT",
    // editors and agents
    "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_SESSION_ID", "CURSOR_TRACE_ID", "CURSOR_AGENT", "CODEX_THREAD_ID", "GEMINI_CLI",
    "GEMINI_SESSION_ID", "GEMINI_CLI_IDE_SERVER_PORT", "OPENCODE", "OPENCODE_PID", "ZED_TERM",
    "ZED_ENVIRONMENT", "NVIM", "INSIDE_EMACS"};
constexpr std::string_view incidental_prefixes[] = {
    "TERM_",   "XDG_SESSION_", "GIO_LAUNCHED_", "GNOME_TERMINAL_", "KONSOLE_",
    "KITTY_",  "ALACRITTY_",   "WEZTERM_",      "GHOSTTY_",        "ZELLIJ",
    "VSCODE_", "STARSHIP_",    "ATUIN_"};

// Each leads to one login session's agent or desktop. A process needs its own client's, but what it
// lists does not depend on them.
constexpr std::string_view session_names[] = {
    "SSH_AUTH_SOCK", "SSH_AGENT_PID", "DBUS_SESSION_BUS_ADDRESS", "XAUTHORITY", "SESSION_MANAGER"};

void append_counted(std::string& out, std::string_view text) {
  out += std::to_string(text.size());
  out += ':';
  out += text;
}

void add_paths(Identity& identity, const char* name, const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  std::string& text = identity.emplace_back(name, "").second;
  for (const std::string& path : paths) append_counted(text, path);
}

void add_confinement(Identity& identity, const Confinement& confinement, Sameness sameness) {
  if (!confinement.network) identity.emplace_back("network", "false");
  if (confinement.limits_files) identity.emplace_back("confine", "true");
  add_paths(identity, "confine.read", confinement.readable);
  add_paths(identity, "confine.write", confinement.writable);
  if (sameness == Sameness::catalog) return;
  add_paths(identity, "emptied folders", confinement.emptied);
  add_paths(identity, "own folders", confinement.own_folders);
  add_paths(identity, "hidden paths", confinement.hidden);
  add_paths(identity, "read-only configs", confinement.read_only);
}

void add_variables(Identity& identity, const Server& server, Sameness sameness) {
  const auto counts_if_inherited = [sameness](std::string_view name) {
    return !is_incidental(name) &&
           (sameness == Sameness::process || std::ranges::count(session_names, name) == 0);
  };
  const Environment& environment = server.launch.environment;
  for (const auto& [name, value] : environment) {
    if (counts_if_inherited(name) || std::ranges::binary_search(server.declared_variables, name))
      identity.emplace_back("$" + name, value);
  }
  // One that is removed must differ from one that is left out. No value can hold a NUL.
  for (const std::string& name : server.declared_variables) {
    if (!environment.contains(name) && !counts_if_inherited(name))
      identity.emplace_back("$" + name, std::string(1, '\0'));
  }
}

void add_launch(Identity& identity, const Server& server, Sameness sameness) {
  const Launch& launch = server.launch;
  std::string args;
  for (const std::string& argument : launch.args) append_counted(args, argument);
  identity.emplace_back("command", launch.command);
  identity.emplace_back("args", std::move(args));
  identity.emplace_back("cwd", launch.directory);
  add_variables(identity, server, sameness);
  add_confinement(identity, launch.confinement, sameness);
  if (sameness == Sameness::catalog) return;
  identity.emplace_back("stderr_file", launch.stderr_file);
  if (launch.umask) identity.emplace_back("umask", std::to_string(*launch.umask));
}

void add_remote(Identity& identity, const Remote& remote, Sameness sameness) {
  identity.emplace_back("url", remote.url);
  for (const auto& [name, value] : remote.headers) identity.emplace_back("headers." + name, value);
  identity.emplace_back("$XDG_STATE_HOME", remote.oauth.folder);
  // A catalog is as good as the trust that it was fetched with.
  identity.emplace_back("ca_file", remote.route.ca_file);
  identity.emplace_back("$SSL_CERT_DIR", remote.route.ca_folder);
  identity.emplace_back("$http_proxy", remote.route.http_proxy);
  identity.emplace_back("$https_proxy", remote.route.https_proxy);
  identity.emplace_back("$no_proxy", remote.route.no_proxy);
  if (sameness == Sameness::process && remote.sse_first) identity.emplace_back("type", "sse");
}

}  // namespace

Identity identity_of(const Server& server, Sameness sameness) {
  Identity identity;
  identity.reserve(server.launch.environment.size() + 8);
  identity.emplace_back("protocol", server.protocol == Protocol::legacy   ? "legacy"
                                    : server.protocol == Protocol::modern ? "modern"
                                                                          : "auto");
  if (server.remote) {
    add_remote(identity, *server.remote, sameness);
  } else {
    add_launch(identity, server, sameness);
  }
  // Builds can be compared only if they are of the same files.
  if (sameness == Sameness::process) add_paths(identity, "watch", server.watch);
  if (sameness == Sameness::process && server.share != Share::automatic)
    identity.emplace_back("share", server.share == Share::all ? "all" : "client");
  return identity;
}

std::string encode(const Identity& identity) {
  std::size_t size = 0;
  for (const auto& [name, value] : identity) size += name.size() + value.size() + 8;
  std::string text;
  text.reserve(size);
  for (const auto& [name, value] : identity) {
    append_counted(text, name);
    append_counted(text, value);
  }
  return text;
}

std::vector<std::string> differences(const Identity& a, const Identity& b) {
  std::map<std::string_view, std::string_view> unmatched(b.begin(), b.end());
  std::vector<std::string> names;
  for (const auto& [name, value] : a) {
    const auto other = unmatched.extract(name);
    if (!other || other.mapped() != value) names.push_back(name);
  }
  for (const auto& [name, value] : unmatched) names.emplace_back(name);
  return names;
}

bool is_incidental(std::string_view variable) {
  if (std::ranges::count(incidental_names, variable) > 0) return true;
  const auto begins = [&](std::string_view prefix) { return variable.starts_with(prefix); };
  // An editor's own secret for the window is not one that a server lists or acts by.
  return std::ranges::any_of(incidental_prefixes, begins) &&
         (!looks_like_credential(variable) || variable.starts_with("VSCODE_GIT_") ||
          variable == "KITTY_PUBLIC_KEY");
}

}  // namespace mcpkeep::config
