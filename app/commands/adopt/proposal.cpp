#include "commands/adopt/proposal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "client_files/adopted_entry.hpp"
#include "client_files/preconditions.hpp"
#include "client_files/signature.hpp"
#include "commands/adopt/folder_use.hpp"
#include "config/identity.hpp"
#include "config/load/behind_wrapper.hpp"

namespace mcpkeep::app::adopt {
namespace {

using config::Share;
using State = Member::State;
using Folders = std::set<std::string>;

// The program, script or package, the words that choose its version, and its arguments.
using ServerKey = std::tuple<std::string, std::vector<std::string>, std::vector<std::string>>;

ServerKey server_key_of(const Launch& launch) {
  const std::vector<std::string> words = doctor::words_of(launch);
  const auto arguments = std::span(words).subspan(run_target_of(words).index + 1);
  return {doctor::signature_of(words, launch.directory).name,
          version_words(words),
          {arguments.begin(), arguments.end()}};
}

void leave(Member& member, std::string reason) {
  member.state = State::left;
  member.reason = std::move(reason);
  member.comparison.reset();
}

Share share_of(const Member& member) {
  return share_in(plain_settings(*member.entry.item));
}

bool has_partner(const Member& member, const Group& group, bool counts_left) {
  if (group.is_said_independent && group.sharing.share == Share::user &&
      member.entry.follows_project()) {
    return true;
  }
  return std::ranges::any_of(group.members, [&](const Member& other) {
    if (other.state == State::left && !counts_left) return false;
    const doctor::EntryInFile& a = member.entry;
    const doctor::EntryInFile& b = other.entry;
    if (group.sharing.share == Share::user)
      return a.file != b.file || a.item->project != b.item->project;
    return are_different_clients(a, b) && can_meet(a, b);
  });
}

// Sharing takes variables away from a server, which is not worth it for a single client.
void leave_lone_members(Group& group) {
  for (Member& member : group.members) {
    if (member.state == State::pending && !has_partner(member, group, false))
      leave(member, "no other client would share it");
  }
}

class ProposalBuilder {
 public:
  ProposalBuilder(const std::vector<config::ClientFile>& files, const std::vector<Plan>& plans,
                  const PlanInputs& inputs, const ShareOptions& options)
      : inputs_(inputs), options_(options), projects_{inputs.context.directory} {
    for (std::size_t at = 0; at < files.size(); ++at) {
      if (files[at].inventory && !files[at].inventory->is_own_config()) add(files[at], plans[at]);
    }
  }

  std::vector<Group> take_groups() {
    for (Group& group : groups_) {
      choose_sharing(group);
      drop_lone_members(group);
      for (Member& member : group.members) resolve(member, group.sharing);
      for (Member& member : group.members) choose_comparison(member, group);
      leave_lone_members(group);
    }
    std::erase_if(groups_, [](const Group& group) { return group.members.empty(); });
    return std::move(groups_);
  }

 private:
  void add(const config::ClientFile& file, const Plan& plan) {
    const config::Inventory& inventory = *file.inventory;
    for (std::string& folder : inventory.projects()) projects_.insert(std::move(folder));
    if (!inventory.file->place.per_user) projects_.insert(inventory.file->place.root);
    sources_[inventory.file.get()] = {&file, &plan};
    for (const config::Item& item : inventory.items) {
      const Launch& launch = item.client_launch();
      if (item.kind != config::Item::Kind::local || item.server.disabled || !item.spelling ||
          launch.command.empty() || config::is_mcpkeep(launch.command)) {
        continue;
      }
      const auto [place, is_new] = places_.try_emplace(server_key_of(launch), groups_.size());
      if (is_new) groups_.emplace_back();
      Member& member =
          groups_[place->second].members.emplace_back(Member{{inventory.file.get(), &item}});
      if (item.member.value.text().find('$') != std::string_view::npos)
        with_variables_[server_words(item)].push_back(member.entry);
      if (std::string reason = reason_in_entry(member); !reason.empty())
        leave(member, std::move(reason));
    }
  }

  std::string reason_in_entry(const Member& member) {
    const config::Item& item = *member.entry.item;
    const Settings settings = plain_settings(item);
    const Share share = share_in(settings);
    if (share == Share::client) return "it has a process for each client (share=client)";
    if (share == Share::all) return "it has share=all, which is kept";
    if (config::find_setting(settings, "inherit_env") != nullptr)
      return "its own inherit_env chooses its variables";
    if (item.has_unread_env_file) return R"(its "envFile" depends on the open project)";
    if (item.member.value.text().find("${input:") != std::string_view::npos)
      return "only its editor has the values of its inputs, so it cannot be checked";
    return item.wrapper ? "" : reason_not_adopted(member);
  }

  std::string reason_not_adopted(const Member& member) const {
    const config::Item& item = *member.entry.item;
    const Plan& plan = *sources_.at(member.entry.file).plan;
    const bool is_planned = std::ranges::any_of(plan.changes, [&](const Change& change) {
      return change.entry.project == item.project && change.entry.name == item.server.name;
    });
    return is_planned ? "" : "it is not adopted";
  }

  // An entry that is already adopted may be in a file that must not be written.
  std::string reason_not_to_rewrite(const Member& member) {
    if (!member.entry.item->wrapper) return {};
    Source& source = sources_.at(member.entry.file);
    if (!source.reason_to_leave)
      source.reason_to_leave = reason_to_leave_file(*source.file, inputs_);
    if (!source.reason_to_leave->empty())
      return "its file is left alone: " + *source.reason_to_leave;
    return reason_in_command_rules(*member.entry.file, member.entry.item->project, inputs_.context);
  }

  Folders projects_of(const Member& member) const {
    if (member.entry.follows_project()) return projects_;
    return {member.entry.item->client_launch().directory};
  }

  void choose_sharing(Group& group) const {
    std::set<std::string> variables(options_.variables.begin(), options_.variables.end());
    bool is_known = false;
    for (const Member& member : group.members) {
      const config::Item& item = *member.entry.item;
      is_known = is_known || runs_independent_package(item);
      if (std::ranges::count(options_.across_projects, item.server.name) > 0)
        group.is_said_independent = true;
      // An earlier run's flags hold for the entries that have been added since.
      if (member.state == State::left || !is_trusted(member)) continue;
      if (share_of(member) == Share::user) group.is_said_independent = true;
      for (std::string& name : named_variables(plain_settings(item))) {
        if (!std::ranges::binary_search(item.variables, name)) variables.insert(std::move(name));
      }
    }
    group.sharing.variables = {variables.begin(), variables.end()};
    if (!group.is_said_independent && !is_known) return;
    const Evidence evidence = group.is_said_independent ? Evidence::certain : Evidence::possible;
    for (const Member& member : group.members) {
      if (!group.tie.empty() || member.state == State::left || share_of(member) == Share::user)
        continue;
      group.tie = tie_to_project(*member.entry.item, projects_of(member), evidence);
    }
    if (group.tie.empty()) group.sharing.share = Share::user;
  }

  // An entry that no other client runs is not reported, unless the user has asked about it.
  void drop_lone_members(Group& group) {
    std::vector<Member> kept;
    for (const Member& member : group.members) {
      const Share share = share_of(member);
      if (has_partner(member, group, true) || share == Share::project || share == Share::user ||
          std::ranges::count(options_.across_projects, member.entry.item->server.name) > 0) {
        kept.push_back(member);
      } else if (std::ranges::any_of(with_variables_[server_words(*member.entry.item)],
                                     [&](const auto& other) {
                                       return are_different_clients(member.entry, other) &&
                                              can_meet(member.entry, other);
                                     })) {
        leave(kept.emplace_back(member),
              "its client and another expand the variables in its command differently");
      }
    }
    group.members = std::move(kept);
  }

  void resolve(Member& member, const Sharing& sharing) {
    if (member.state == State::left) return;
    const config::Item& item = *member.entry.item;
    const Share share = share_of(member);
    if (share == Share::user && sharing.share != share)
      return leave(member, "it has share=user, which is kept");
    Settings settings = plain_settings(item);
    // Further variables are meant to change what a shared server can do, so they are not compared.
    if (spans_agents(share)) settings = with_sharing(settings, item, {share, sharing.variables});
    auto today = server_behind_wrapper(item, settings, inputs_.context);
    auto shared =
        server_behind_wrapper(item, with_sharing(settings, item, sharing), inputs_.context);
    if (!today || !shared) return leave(member, (today ? shared : today).error().message);
    if (share == sharing.share) {
      member.state = State::shared;
    } else if (std::string reason = reason_not_to_rewrite(member); !reason.empty()) {
      return leave(member, std::move(reason));
    }
    // The wrapper does not carry a limit that is shorter than its own.
    today->startup_timeout = shared->startup_timeout = item.server.startup_timeout;
    member.today = std::move(*today);
    member.shared = std::move(*shared);
  }

  // A project's file may have come with a cloned repository. Unless the user names it, it starts
  // nothing and changes no other entry's settings.
  bool is_trusted(const Member& member) const {
    return inputs_.is_named || member.entry.file->place.per_user;
  }

  // Clients pass on different parts of the user's environment, and that does not make their entries
  // differ.
  bool inherits_or_lacks(const Member& member, std::string_view variable) const {
    const Environment& environment = member.shared->launch.environment;
    return !environment.contains(variable) ||
           value_of(environment, variable) == value_of(inputs_.context.environment, variable);
  }

  bool is_identical(const Member& member, const Member& other) const {
    for (const std::string& name :
         config::differences(identity_of(*member.shared, config::Sameness::process),
                             identity_of(*other.shared, config::Sameness::process))) {
      const bool is_inherited = name.starts_with('$') &&
                                inherits_or_lacks(member, name.substr(1)) &&
                                inherits_or_lacks(other, name.substr(1));
      if (name != "cwd" && !is_inherited) return false;
    }
    if (member.today->launch.directory == other.today->launch.directory) return true;
    return !member.entry.item->has_cwd() && !other.entry.item->has_cwd() &&
           tie_to_project(*member.entry.item, projects_of(member), Evidence::possible).empty();
  }

  // For an entry that is not trusted, an identical one of the user's own is started.
  void choose_comparison(Member& member, const Group& group) const {
    if (member.state != State::pending) return;
    if (is_trusted(member)) {
      member.comparison = {*member.today, *member.shared};
      return;
    }
    const auto twin = std::ranges::find_if(group.members, [&](const Member& other) {
      return other.shared && is_trusted(other) && is_identical(member, other);
    });
    if (twin == group.members.end()) {
      return leave(member, "a project's server is started for the check only if its file is named");
    }
    member.comparison = {*twin->today, *twin->shared};
    // The entry's own client may pass on more of the user's variables than that of the twin.
    for (const auto& [name, value] : member.today->launch.environment) {
      if (value_of(inputs_.context.environment, name) != value) continue;
      member.comparison->today.launch.environment.emplace(name, value);
      if (member.shared->launch.environment.contains(name))
        member.comparison->shared.launch.environment.emplace(name, value);
    }
  }

  struct Source {
    const config::ClientFile* file = nullptr;
    const Plan* plan = nullptr;
    std::optional<std::string> reason_to_leave;  // once it has been looked for
  };

  const PlanInputs& inputs_;
  const ShareOptions& options_;
  Folders projects_;
  std::map<const config::File*, Source> sources_;
  std::map<ServerKey, std::size_t> places_;  // in the groups
  // The entries that have a `$`, by their words as written.
  std::map<std::vector<std::string>, std::vector<doctor::EntryInFile>> with_variables_;
  std::vector<Group> groups_;
};

std::optional<Error> find_unknown_name(const std::vector<config::ClientFile>& files,
                                       const std::vector<std::string>& names) {
  std::vector<std::string_view> known;
  for (const config::ClientFile& file : files) {
    if (!file.inventory) continue;
    for (const config::Item& item : file.inventory->items) known.push_back(item.server.name);
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    const auto near = closest(name, known);
    return Error{fmt::format(
        "--across-projects: there is no server {}; {}", quote(name),
        near ? fmt::format("did you mean {}?", quote(*near)) : "`mcpkeep doctor` lists them")};
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> Member::dropped_variables() const {
  std::vector<std::string> names;
  if (!today) return names;
  const config::IncidentalGlobs users = incidental_globs(*today);
  for (const auto& [name, value] : today->launch.environment) {
    if (!shared->launch.environment.contains(name) && !config::is_incidental(name, users))
      names.push_back(name);
  }
  return names;
}

Result<Proposal> Proposal::of(const std::vector<config::ClientFile>& files,
                              const std::vector<Plan>& plans, const PlanInputs& inputs,
                              const ShareOptions& options) {
  if (auto error = find_unknown_name(files, options.across_projects)) return std::move(*error);
  Proposal proposal;
  proposal.groups_ = ProposalBuilder(files, plans, inputs, options).take_groups();
  return proposal;
}

Sharings Proposal::sharings() const {
  Sharings sharings;
  for (const Group& group : groups_) {
    for (const Member& member : group.members) {
      const config::Item& item = *member.entry.item;
      if (member.state != State::left)
        sharings[{member.entry.file->path, item.project, item.server.name}] = group.sharing;
    }
  }
  return sharings;
}

std::vector<Comparison> Proposal::comparisons() const {
  std::vector<Comparison> comparisons;
  for (const Group& group : groups_) {
    for (const Member& member : group.members) {
      if (member.state == State::pending) comparisons.push_back(*member.comparison);
    }
  }
  return comparisons;
}

void Proposal::conclude(const std::vector<std::string>& reasons) {
  auto reason = reasons.begin();
  for (Group& group : groups_) {
    for (Member& member : group.members) {
      if (member.state != State::pending) continue;
      if (!reason->empty()) leave(member, *reason);
      ++reason;
    }
    leave_lone_members(group);
    for (Member& member : group.members) {
      if (member.state == State::pending) member.state = State::shared;
    }
  }
}

}  // namespace mcpkeep::app::adopt
