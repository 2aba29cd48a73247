#include "commands/doctor/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "client_files/adopted_entry.hpp"
#include "config/build.hpp"
#include "config/glob.hpp"
#include "config/identity.hpp"
#include "config/load/behind_wrapper.hpp"
#include "os/file_status.hpp"
#include "os/path.hpp"
#include "os/process/diagnose.hpp"

namespace mcpkeep::app::doctor {
namespace {

using config::Client;
using config::Item;

bool differs_by_window(std::string_view written) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"${workspace", "${input:", "${cwd",
                                              "${CLAUDE_PROJECT"},
      [&](std::string_view mark) { return written.find(mark) != std::string_view::npos; });
}

std::string glob_of_args(const Item& item, const std::vector<std::string>& words) {
  const std::size_t first = run_target_of(words).index + 1;
  std::string glob;
  for (std::size_t at = first; at < words.size(); ++at) {
    // Counted from the end, since a wrapper or a whole line shifts the start.
    const std::size_t left = words.size() - at;
    const bool is_free =
        item.spelling && left <= item.spelling->words.size() &&
        differs_by_window(item.spelling->words.end()[-static_cast<std::ptrdiff_t>(left)].escaped());
    glob.append(at == first ? "" : " ").append(is_free ? "*" : config::literal_glob(words[at]));
  }
  return glob;
}

std::string problem_of(const Launch& launch) {
  if (const auto failure = process::diagnose(launch)) {
    return fmt::format("it {}.{}{}", failure->reason, failure->hints.empty() ? "" : " ",
                       fmt::join(failure->hints, " "));
  }
  const RunTarget target = run_target_of(words_of(launch));
  const std::string script = resolved(launch.directory, target.name);
  // Node adds an extension that is left out, and other words may be a runner's own commands.
  const bool names_file = target.kind == RunTarget::Kind::script &&
                          base_name(target.name).find('.') != std::string_view::npos &&
                          target.name.find(':') == std::string::npos;
  if (!names_file || exists(script)) return {};
  return fmt::format("its script {} does not exist; correct the path", quote(script));
}

std::string problem_of_wrapper(const Item& item) {
  if (!item.wrapper || item.wrapper->program.find_first_of("${~") != std::string::npos) return {};
  Launch launch = item.server.launch;
  launch.command = item.wrapper->program;
  const auto failure = process::diagnose(launch);
  if (!failure || failure->kind == FailureKind::directory_not_found) return {};
  return launch.command.starts_with('/')
             ? fmt::format("mcpkeep is no longer at {}; run `mcpkeep adopt` again",
                           quote(launch.command))
             : "mcpkeep is not on the PATH; install it there";
}

// What a user's own entry leads to may depend on the project that its client has open.
bool depends_on_window(const Item& item, const config::File& file) {
  if (!file.place.per_user || !item.project.empty()) return false;
  const json::View entry = item.member.value;
  if (differs_by_window(entry["cwd"].escaped())) return true;
  if (!item.spelling) return false;
  const std::vector<std::string> words = adopt::server_words(item);
  const RunTarget target = run_target_of(words);
  const bool is_relative =
      target.is_file() && !entry["cwd"] && target.name.find_first_of("/~${") != 0;
  return is_relative || differs_by_window(words.front()) || differs_by_window(target.name);
}

// Removes the `FILE:LINE: ` from a message, since the report gives the entry's place itself.
std::string without_place(std::string_view text, const config::File& file) {
  const std::string name = printable_line(file.name) + ":";
  if (text.starts_with(name)) text.remove_prefix(text.find(": ", name.size()) + 2);
  return std::string(text);
}

void examine_local(const Item& item, const config::File& file, EntryFinding& finding) {
  const config::Server& server = item.server;
  const std::string label = fmt::format("server {}: ", quote(server.name));
  for (const std::string& warning : item.warnings) {
    const std::string text = without_place(warning, file);
    finding.warnings.push_back(text.substr(text.starts_with(label) ? label.size() : 0));
  }
  const Client client = file.dialect->client;
  if (item.line.size() > 1 && client != Client::plain && client != Client::cursor &&
      client != Client::zed) {
    finding.warnings.emplace_back(
        R"("command" is a whole line, which this client may not split; move its words to "args")");
  }
  if (server.problem.empty()) finding.problem = problem_of_wrapper(item);
  if (finding.problem.empty()) {
    std::string problem =
        server.problem.empty() ? problem_of(server.launch) : without_place(server.problem, file);
    if (!problem.empty() && depends_on_window(item, file)) {
      finding.state = State::unchecked;
      finding.warnings.push_back("in this folder, " + problem);
    } else {
      finding.problem = std::move(problem);
    }
  }
  if (!finding.problem.empty()) finding.state = State::broken;
}

void warn_of_unnamed_variables(const Item& item, EntryFinding& finding) {
  const adopt::Settings& settings = item.wrapper->settings;
  const config::Share share = adopt::share_in(settings);
  std::vector<std::string> names = adopt::unnamed_variables(item, settings);
  // These are passed on, and split, without being named.
  if (share != config::Share::all) std::erase_if(names, config::selects_account);
  if (names.empty()) return;
  finding.warnings.push_back(
      fmt::format("its wrapper's env_vars lacks {}, so the server {}; run `mcpkeep adopt`",
                  fmt::join(names, ", "),
                  !spans_agents(share) ? "may get another client's value"
                  : names.size() == 1  ? "does not get it"
                                       : "does not get them"));
}

EntryFinding examine_item(const Item& item, const config::File& file) {
  const config::Server& server = item.server;
  EntryFinding finding{{file.name, server.origin.line, item.project, server.name}};
  finding.is_adopted = item.wrapper.has_value();
  finding.name_in_daemon = item.wrapper ? item.wrapper->name : server.name;
  if (!server.launch.command.empty() && !config::is_mcpkeep(server.launch.command)) {
    const std::vector<std::string> words = words_of(server.launch);
    finding.signature = signature_of(words, server.launch.directory);
    finding.args_glob = glob_of_args(item, words);
  }
  if (server.disabled) {
    finding.state = State::disabled;
  } else if (item.kind == Item::Kind::remote) {
    finding.state = State::remote;
  } else if (item.kind != Item::Kind::local) {
    finding.state = State::unchecked;
  } else {
    examine_local(item, file, finding);
  }
  if (item.wrapper && !server.disabled) warn_of_unnamed_variables(item, finding);
  return finding;
}

// Clients pass on different parts of their environment, so only what an entry sets counts as a
// difference.
bool is_set_by_entry(std::string_view variable, const config::Server& server,
                     const config::ProcessContext& context) {
  const auto found = server.launch.environment.find(variable);
  return found != server.launch.environment.end() && variable != "CLAUDE_PROJECT_DIR" &&
         found->second != value_of(context.environment, variable);
}

std::vector<std::string> differences_among(const std::vector<const config::Server*>& servers,
                                           const config::ProcessContext& context) {
  const config::Server& first = *servers.front();
  const config::Identity identity = identity_of(first, config::Sameness::process);
  std::set<std::string> names;
  for (const config::Server* const other : servers) {
    for (std::string& name :
         config::differences(identity, identity_of(*other, config::Sameness::process))) {
      const std::string_view variable = std::string_view(name).substr(1);
      if (!name.starts_with('$') || is_set_by_entry(variable, first, context) ||
          is_set_by_entry(variable, *other, context)) {
        names.insert(std::move(name));
      }
    }
  }
  return {names.begin(), names.end()};
}

Participant participant_for(const config::Inventory& inventory, const Item& item,
                            const config::ProcessContext& context) {
  Participant participant{{inventory.file.get(), &item}};
  if (item.wrapper) {
    const auto server = server_behind_wrapper(item, item.wrapper->settings, context);
    participant.server = server ? *server : item.server;
  } else if (inventory.is_own_config()) {
    participant.server = item.server;
    participant.server->found_programs = config::Builds().found_programs(item.server);
  }
  return participant;
}

}  // namespace

FileFinding examine(const config::ClientFile& file) {
  FileFinding finding{file.path};
  if (!file.inventory) {
    finding.problem = file.inventory.error().message;
    return finding;
  }
  const config::File& parsed = *file.inventory->file;
  finding.dialect = parsed.dialect->name;
  finding.warnings = parsed.warnings;
  const Client client = parsed.dialect->client;
  if ((client == Client::claude_code || client == Client::claude_desktop) &&
      !json::scan(file.inventory->bytes, SIZE_MAX)) {
    finding.warnings.emplace_back(
        "this client may refuse the file; save it as plain JSON in UTF-8, without comments, "
        "trailing commas or a byte order mark");
  }
  for (const Item& item : file.inventory->items) {
    finding.entries.push_back(examine_item(item, parsed));
  }
  return finding;
}

std::vector<Duplicates> find_duplicates(const std::vector<config::ClientFile>& files,
                                        const std::vector<FileFinding>& findings,
                                        const config::ProcessContext& context) {
  std::map<Signature, std::size_t> places;
  // Each entry by the numbers of its file and of its item.
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>> groups;
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (std::size_t at = 0; at < findings[file].entries.size(); ++at) {
      const EntryFinding& entry = findings[file].entries[at];
      if (!entry.signature || entry.state == State::disabled) continue;
      const auto [place, is_new] = places.try_emplace(*entry.signature, groups.size());
      if (is_new) groups.emplace_back();
      groups[place->second].emplace_back(file, at);
    }
  }
  std::vector<Duplicates> repeated;
  for (const auto& group : groups) {
    if (group.size() == 1) continue;
    Duplicates& duplicates = repeated.emplace_back();
    std::vector<const config::Server*> servers;
    std::vector<Participant> participants;
    for (const auto& [file, at] : group) {
      const config::Inventory& inventory = *files[file].inventory;
      duplicates.entries.push_back(findings[file].entries[at].where);
      servers.push_back(&inventory.items[at].server);
      participants.push_back(participant_for(inventory, inventory.items[at], context));
    }
    duplicates.differences = differences_among(servers, context);
    duplicates.obstacles = obstacles_to_sharing(participants);
  }
  return repeated;
}

}  // namespace mcpkeep::app::doctor
