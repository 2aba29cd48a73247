#include "config/entry/switches.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "config/dialects/server_map.hpp"
#include "config/glob.hpp"
#include "config/words.hpp"
#include "os/file_status.hpp"
#include "os/path.hpp"

namespace mcpkeep::config {
namespace {

std::optional<Document> read_state(const std::string& path, File& file,
                                   const LoadOptions& options) {
  if (!exists(path)) return std::nullopt;
  const auto text = read_side_file(path, options.max_config_bytes);
  std::string problem = text ? "" : text.error().message;
  if (text) {
    auto document = parse_jsonc(*text);
    if (document) return std::move(*document);
    problem = fmt::format("line {}: {}", document.error().position.line, document.error().problem);
  }
  file.warnings.push_back(
      file.located(file.document.root(),
                   fmt::format("servers that {} switches off stay on, as it cannot be read: {}",
                               quote(path), problem)));
  return std::nullopt;
}

bool is_list_of_names(json::View list) {
  for (const json::View item : list.elements()) {
    if (!item.is_string()) return false;
  }
  return list.is_array();
}

// OpenCode's globs have no sets and no escapes.
std::string glob_of_wildcards(std::string_view pattern) {
  std::string glob;
  for (const char c : pattern) {
    if (c == '[' || c == '\\') glob += '\\';
    glob += c;
  }
  return glob;
}

}  // namespace

std::string Switches::key_of(std::string_view name) const {
  return client_ == Client::gemini ? lowered(trimmed(name)) : std::string(name);
}

void Switches::switch_off(json::View names, const std::string& other_file) {
  for (const json::View name : names.elements()) off_.emplace(key_of(name.string()), other_file);
}

std::optional<LoadError> Switches::add(File& file, const ProcessContext& context,
                                       const LoadOptions& options) {
  client_ = file.dialect->client;
  std::vector<json::View> off = {file.top("disabledMcpServers"), file.top("disabledMcpjsonServers"),
                                 file.project["disabledMcpServers"]};
  std::vector<json::View> lists;
  if (client_ == Client::gemini) {
    off.push_back(file.top("mcp")["excluded"]);
    lists = {file.top("mcp")["allowed"], file.top("tools")["exclude"], file.top("excludeTools")};
  }
  lists.insert(lists.end(), off.begin(), off.end());
  for (const json::View list : lists) {
    if (list.has_value() && !is_list_of_names(list)) {
      return file.error(list, R"(this must be a list of names, such as ["a", "b"])");
    }
  }
  for (const json::View names : off) switch_off(names, "");
  if (client_ == Client::gemini) add_gemini(file, context, options);
  if (client_ == Client::opencode) add_opencode(file);
  if (client_ == Client::claude_code && base_name(file.name) == ".mcp.json") {
    add_claude_files(file, context, options);
  }
  return std::nullopt;
}

void Switches::add_claude_files(File& file, const ProcessContext& context,
                                const LoadOptions& options) {
  const std::string& project = file.place.folder;
  std::set<std::string> paths = {resolved(project, ".claude/settings.json"),
                                 resolved(project, ".claude/settings.local.json")};
  const std::string_view moved = value_of(context.environment, "CLAUDE_CONFIG_DIR");
  const std::string_view home = value_of(context.environment, "HOME");
  if (!moved.empty()) {
    const std::string folder = resolved(context.directory, moved);
    paths.insert({resolved(folder, "settings.json"), resolved(folder, ".claude.json")});
  } else if (!home.empty()) {
    paths.insert({resolved(home, ".claude/settings.json"), resolved(home, ".claude.json")});
  }
  for (const std::string& path : paths) {
    const auto state = read_state(path, file, options);
    if (!state) continue;
    const auto [rejected, projects] =
        json::pick(state->root(), {"disabledMcpjsonServers", "projects"}).values;
    const json::View section = project_section(projects, project);
    for (const json::View names :
         {rejected, section["disabledMcpjsonServers"], section["disabledMcpServers"]}) {
      switch_off(names, path);
    }
  }
}

void Switches::add_gemini(File& file, const ProcessContext& context, const LoadOptions& options) {
  // An empty list allows every server.
  if (const json::View allowed = file.top("mcp")["allowed"]; *allowed.elements()) {
    allowed_.emplace();
    for (const json::View name : allowed.elements()) allowed_->insert(key_of(name.string()));
  }
  for (const json::View list : {file.top("tools")["exclude"], file.top("excludeTools")}) {
    for (const json::View name : list.elements()) excluded_tools_.push_back(name.string());
  }
  const std::string_view home = value_of(context.environment, "HOME");
  if (home.empty() || file.dialect_is_guessed) return;
  const std::string path = resolved(home, ".gemini/mcp-server-enablement.json");
  const auto state = read_state(path, file, options);
  if (!state) return;
  for (const auto& [name, value] : state->root().members()) {
    if (value["enabled"].text() == "false") off_.emplace(key_of(name.string()), path);
  }
}

void Switches::add_opencode(const File& file) {
  if (file.top("permission").equals("deny")) rules_.push_back({"*", false});
  for (const std::string_view key : {"tools", "permission"}) {
    for (const auto& [pattern, value] : file.top(key).members()) {
      const json::View action = value.is_object() ? value["*"] : value;
      if (!action.has_value()) continue;
      const bool permits = action.is_true() || action.equals("allow") || action.equals("ask");
      rules_.push_back({glob_of_wildcards(pattern.string()), permits});
    }
  }
}

std::string Switches::apply(Server& server, Loading& loading) const {
  ToolFilter& filter = server.tools;
  if (!rules_.empty()) {
    filter.rules = rules_;
    filter.rule_prefix = plain_word(server.name, "-") + "_";
    for (const ToolFilter::Rule& rule : rules_) loading.charge(rule.glob.size());
  }
  for (std::string_view tool : excluded_tools_) {
    for (const std::string& prefix : {"mcp_" + server.name + "_", server.name + "__"}) {
      if (tool.starts_with(prefix)) tool.remove_prefix(prefix.size());
    }
    filter.deny.push_back(tool == "*" ? "*" : literal_glob(tool));
    loading.charge(tool.size() + server.name.size());
  }
  if (server.disabled) return {};
  const std::string key = key_of(server.name);
  const auto off = off_.find(key);
  server.disabled = off != off_.end() || (allowed_ && !allowed_->contains(key));
  return off == off_.end() ? "" : off->second;
}

}  // namespace mcpkeep::config
