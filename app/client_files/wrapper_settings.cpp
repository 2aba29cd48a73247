#include "client_files/wrapper_settings.hpp"

#include <algorithm>
#include <optional>

#include "cli/json.hpp"
#include "client_files/adopted_entry.hpp"
#include "config/entry/environment.hpp"
#include "config/glob.hpp"
#include "config/identity.hpp"

namespace mcpkeep::app::adopt {
namespace {

using config::find_setting;
using config::Share;
using Names = std::vector<std::string>;

// Nothing, if the setting is there and is no list of strings.
std::optional<Names> list_in(const Settings& settings, std::string_view key) {
  const config::Wrapper::Setting* const setting = find_setting(settings, key);
  if (setting == nullptr) return Names();
  const auto list = json::scan(setting->value, 8);
  if (!list || !list->value.is_array()) return std::nullopt;
  Names names;
  for (const json::View name : list->value.elements()) {
    if (!name.is_string()) return std::nullopt;
    names.push_back(name.string());
  }
  return names;
}

bool is_named_in(const Names& globs, const std::string& name) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return glob == name || config::glob_matches(glob, name);
  });
}

void put_setting(Settings& settings, const std::string& key, std::string value) {
  const auto last =
      std::ranges::find(settings.rbegin(), settings.rend(), key, &config::Wrapper::Setting::key);
  if (last == settings.rend()) {
    settings.push_back({key, std::move(value)});
  } else {
    last->value = std::move(value);
  }
}

// A name is never removed, since one that the entry has dropped cannot be told from one that
// `--env` added.
void name_variables(Settings& settings, const Names& more) {
  auto names = list_in(settings, "env_vars");
  if (!names) return;
  const std::size_t known = names->size();
  for (const std::string& name : more) {
    if (std::ranges::count(*names, name) == 0) names->push_back(name);
  }
  if (names->size() == known) return;
  std::ranges::sort(*names);
  json::Writer out;
  write_strings(out, *names);
  put_setting(settings, "env_vars", out.take());
}

// A client ignores these keys of an entry, so only the wrapper can apply them.
constexpr const char* carried_keys[] = {"start", "protocol",        "replicas",
                                        "watch", "idle_timeout_ms", "stop_grace_ms"};

}  // namespace

Share share_in(const Settings& settings) {
  const config::Wrapper::Setting* const setting = find_setting(settings, "share");
  if (setting == nullptr) return Share::automatic;
  const auto quoted = json::scan(setting->value, 1);
  const std::string word = quoted ? quoted->value.string() : setting->value;
  if (word == "project") return Share::project;
  if (word == "user") return Share::user;
  if (word == "all") return Share::all;
  return word == "client" ? Share::client : Share::automatic;
}

Names named_variables(const Settings& settings) {
  return list_in(settings, "env_vars").value_or(Names());
}

Names unnamed_variables(const config::Item& item, const Settings& settings) {
  const Share share = share_in(settings);
  // Whoever wrote `inherit_env` by hand has chosen what the server gets.
  if (share != Share::all && find_setting(settings, "inherit_env") != nullptr) return {};
  const Names named = named_variables(settings);
  const Names inherited = list_in(settings, "inherit_env").value_or(Names());
  const config::IncidentalGlobs users = incidental_globs(item.server);
  std::set<std::string> own = config::variables_named_in(item.client_launch().args);
  // What the entry's text lacks came from the value of a variable, which may be secret.
  std::erase_if(own, [&](const std::string& name) {
    return item.member.value.text().find(name) == std::string_view::npos;
  });
  own.insert(item.variables.begin(), item.variables.end());
  Names unnamed(own.begin(), own.end());
  std::erase_if(unnamed, [&](const std::string& name) {
    if (is_named_in(named, name)) return true;
    if (config::is_incidental(name, users) || config::is_conversation_secret(name, users))
      return false;
    return !config::spans_agents(share) || is_named_in(inherited, name);
  });
  return unnamed;
}

Settings plain_settings(const config::Item& item) {
  Settings settings = item.wrapper ? item.wrapper->settings : first_settings(item);
  for (const char* const key : carried_keys) {
    const json::View value = item.member.value[key];
    if (value.has_value() && item.server.problem.empty() && find_setting(settings, key) == nullptr)
      settings.push_back({key, value.is_string() ? value.string() : std::string(value.text())});
  }
  name_variables(settings, unnamed_variables(item, settings));
  return settings;
}

Settings with_sharing(Settings settings, const config::Item& item, const Sharing& sharing) {
  if (share_in(settings) != sharing.share) {
    put_setting(settings, "share", sharing.share == Share::user ? "user" : "project");
    // The client applies the entry's "cwd". Without this the server would run in the home folder.
    if (sharing.share == Share::user && item.has_cwd() && find_setting(settings, "cwd") == nullptr)
      put_setting(settings, "cwd", ".");
  }
  name_variables(settings, sharing.variables);
  name_variables(settings, unnamed_variables(item, settings));
  return settings;
}

Settings without_sharing(Settings settings, const Settings& earlier) {
  const Share share = share_in(settings);
  if ((share != Share::project && share != Share::user) || share == share_in(earlier))
    return settings;
  for (const std::string key : {"share", "env_vars"}) {
    if (const config::Wrapper::Setting* const old = find_setting(earlier, key)) {
      put_setting(settings, key, old->value);
    } else {
      std::erase_if(settings, [&](const auto& setting) { return setting.key == key; });
    }
  }
  if (find_setting(earlier, "cwd") == nullptr)
    std::erase_if(settings, [](const auto& setting) { return setting.text() == "cwd=."; });
  return settings;
}

}  // namespace mcpkeep::app::adopt
