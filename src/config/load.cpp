#include "config/load.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/fd.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "config/document.hpp"
#include "config/encoding.hpp"
#include "config/settings.hpp"

namespace mcpkeep::config {
namespace {

std::string resolved(const std::string& base, const std::string& path) {
  return path.starts_with('/') ? path : base + "/" + path;
}

Environment inherited(const Caller& caller) {
  Environment environment = caller.environment;
  for (const char* name :
       {"LLAMA_API_KEY", "LLAMA_ARG_MCP_SERVERS_JSON", "LLAMA_ARG_MCP_SERVERS_CONFIG"}) {
    environment.erase(name);
  }
  return environment;
}

Server read_entry(json::View entry, Server server, const std::string& base, const Caller& caller) {
  const auto fail = [&](std::string_view text) {
    server.problem = fmt::format("{}:{}: {}", server.origin.file, server.origin.line, text);
  };
  const auto strings = [&](const char* key) {
    std::vector<std::string> items;
    if (entry[key].has_value() && !entry[key].is_array())
      fail(fmt::format("\"{}\" must be a list of strings", key));
    for (const json::View item : entry[key].elements()) {
      if (!item.is_string()) fail(fmt::format("\"{}\" must be a list of strings", key));
      items.push_back(item.string());
    }
    return items;
  };
  const auto duration = [&](const char* key) -> std::optional<Duration> {
    if (!entry[key].has_value()) return std::nullopt;
    const auto value = entry[key].integer();
    if (value && *value >= 0 && *value <= max_duration_ms) return Duration(*value);
    fail(fmt::format("\"{}\" must be a whole number of milliseconds", key));
    return std::nullopt;
  };
  Launch& launch = server.launch;
  server.disabled = entry["disabled"].is_true();
  launch.command = entry["command"].string();
  if (launch.command.empty()) fail("the entry has no \"command\"; add the program to run");
  if (entry["url"]) fail("remote servers are not supported yet");
  launch.args = strings("args");
  launch.directory = entry["cwd"].is_string() ? resolved(base, entry["cwd"].string()) : base;
  if (entry["stderr_file"].is_string())
    launch.stderr_file = resolved(base, entry["stderr_file"].string());
  launch.environment = inherited(caller);
  if (const json::View inherit = entry["inherit_env"]; inherit.has_value() && !inherit.is_true()) {
    const auto names = inherit.is_array() ? strings("inherit_env") : std::vector<std::string>();
    std::erase_if(launch.environment,
                  [&](const auto& pair) { return std::ranges::count(names, pair.first) == 0; });
  }
  if (launch.environment.contains("PWD")) launch.environment["PWD"] = launch.directory;
  for (const auto& [name, value] : entry["env"].members()) {
    launch.environment[name.string()] =
        value.is_string() ? value.string() : std::string(value.text());
    if (!value.has_value()) launch.environment.erase(name.string());
  }
  server.timeout = duration("timeout_ms");
  server.idle_timeout = duration("idle_timeout_ms");
  server.startup_timeout = duration("startup_timeout_ms").value_or(server.startup_timeout);
  server.stop_grace = duration("stop_grace_ms").value_or(server.stop_grace);
  if (entry["protocol"].equals("legacy")) server.protocol = Protocol::legacy;
  if (entry["protocol"].equals("modern")) server.protocol = Protocol::modern;
  if (entry["share"].equals("all")) server.share = Share::all;
  if (entry["share"].equals("client")) server.share = Share::client;
  if (entry["allow_tools"].has_value()) server.tools.allow = strings("allow_tools");
  server.tools.deny = strings("deny_tools");
  server.send_cancellations = entry["send_cancellations"].text() != "false";
  return server;
}

}  // namespace

std::vector<std::string> dialect_names() {
  return {"plain"};
}

Result<Source, LoadError> find_default(const Caller& caller) {
  std::vector<std::string> paths = {"./.mcp.json", "./mcp.json"};
  if (caller.environment.contains("XDG_CONFIG_HOME")) {
    paths.push_back(caller.environment.at("XDG_CONFIG_HOME") + "/mcpkeep/mcp.json");
  } else if (caller.environment.contains("HOME")) {
    paths.push_back(caller.environment.at("HOME") + "/.config/mcpkeep/mcp.json");
  }
  std::string tried;
  for (const std::string& path : paths) {
    if (::access(resolved(caller.directory, path).c_str(), F_OK) == 0)
      return Source{Source::Kind::found, path};
    tried += (tried.empty() ? "" : ", ") + printable_line(path);
  }
  return LoadError{
      LoadError::Kind::missing,
      fmt::format("no config found: looked for {}; create one, or name one with --config FILE",
                  tried)};
}

Result<Config, LoadError> load(const std::vector<Source>& sources, const Caller& caller,
                               const LoadOptions& options) {
  using enum LoadError::Kind;
  Config config;
  for (const Source& source : sources) {
    const std::string name = printable_line(source.name);
    const std::string path = resolved(caller.directory, source.name);
    auto bytes = source.kind == Source::Kind::llama_text
                     ? source.text
                     : read_file(path, options.max_config_bytes);
    if (!bytes) {
      const int number = bytes.error().number;
      return LoadError{number == ENOENT ? missing : unreadable,
                       fmt::format("{}: {}", name,
                                   number == EFBIG ? "it is too large; raise --max-config-bytes"
                                                   : errno_text(number))};
    }
    const auto document = parse_jsonc(decoded(std::move(*bytes)));
    if (!document) {
      const auto& [at, problem] = document.error();
      return LoadError{unreadable, fmt::format("{}:{}:{}: {}", name, at.line, at.column, problem)};
    }
    const json::View map = document->root()["mcpServers"];
    if (!map.is_object()) {
      const json::Position at = document->root_position();
      return LoadError{no_server_map,
                       fmt::format("{}:{}:{}: no server map; put the servers under \"mcpServers\"",
                                   name, at.line, at.column)};
    }
    for (const Setting& setting : settings()) {
      const json::View value = document->root()["mcpkeep"][setting.name];
      if (!value || (source.name.starts_with("./") && source.kind == Source::Kind::found)) continue;
      const auto number = value.integer();
      if (!number || *number < setting.least || *number > setting.most) {
        return LoadError{
            unreadable,
            fmt::format("{}:{}: \"{}\" must be a whole number from {} to {}", name,
                        document->line_of(value), setting.name, setting.least, setting.most)};
      }
      setting.store(config.limits, *number);
    }
    const bool beside_file = source.kind == Source::Kind::named && !path.starts_with("/dev/");
    const std::string base =
        beside_file ? path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)) : caller.directory;
    for (const auto& [key, entry] : map.members()) {
      Server server =
          read_entry(entry, {key.string(), {source.name, document->line_of(key)}}, base, caller);
      const auto earlier = std::ranges::find(config.servers, server.name, &Server::name);
      (earlier == config.servers.end() ? config.servers.emplace_back() : *earlier) =
          std::move(server);
    }
    config.sources.push_back(name + " (plain)");
  }
  return config;
}

Server server_for_command(const std::vector<std::string>& command, const Caller& caller) {
  Server server{.name = "server", .origin = {"command line", 1}};
  if (command.empty() || command.front().empty()) {
    server.problem = "command line:1: there is no command; give one after --";
    return server;
  }
  server.launch = {
      command.front(), {command.begin() + 1, command.end()}, caller.directory, inherited(caller)};
  return server;
}

}  // namespace mcpkeep::config
