#include "commands/adopt/proposal_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "cli/json.hpp"
#include "config/variable_kinds.hpp"

namespace mcpkeep::app::adopt {
namespace {

struct Dropped {
  std::set<std::string> credentials;
  std::set<std::string> others;

  void add(const Group& group) {
    for (const Member& member : group.members) {
      if (member.state == Member::State::left) continue;
      for (std::string& name : member.dropped_variables())
        (config::looks_like_credential(name) ? credentials : others).insert(std::move(name));
    }
  }
};

std::string_view word_for(Member::State state) {
  switch (state) {
    case Member::State::pending: return "pending";
    case Member::State::shared: return "shared";
    case Member::State::left: return "left";
  }
  return {};
}

const std::string& name_of(const Group& group) {
  return group.members.front().entry.item->server.name;
}

bool is_shared(const Group& group) {
  return std::ranges::any_of(group.members,
                             [](const Member& one) { return one.state != Member::State::left; });
}

std::string place_of(const Member& member) {
  const config::Server& server = member.entry.item->server;
  return fmt::format("{}:{}: {}", printable_line(member.entry.file->path), server.origin.line,
                     quote(server.name));
}

std::string refusal_of(const Member& member) {
  return fmt::format("Not shared: {}: {}\n", place_of(member), printable_line(member.reason));
}

// What will still split the entries once they have been switched.
std::vector<doctor::Obstacle> obstacles_of(const Group& group) {
  std::vector<doctor::Participant> participants;
  for (const Member& member : group.members) {
    if (member.state != Member::State::left) participants.push_back({member.entry, member.shared});
  }
  return doctor::obstacles_to_sharing(participants);
}

std::string text_of(const Group& group) {
  std::string text;
  if (is_shared(group)) {
    const bool is_for_user = group.sharing.share == config::Share::user;
    text = fmt::format("{}: one process for {}\n", quote(name_of(group)),
                       is_for_user ? "all projects" : "each project");
    for (const Member& member : group.members) {
      if (member.state == Member::State::left) continue;
      text += fmt::format("  {}{}\n", place_of(member),
                          member.state == Member::State::shared ? ", shared already" : "");
    }
    for (const auto& [reason, remedy] : obstacles_of(group))
      text +=
          fmt::format("  Still split, as {}; {}\n", printable_line(reason), printable_line(remedy));
  }
  if (!group.tie.empty() && (is_shared(group) || group.is_said_independent))
    text += fmt::format("  Projects do not share {}, as {}\n", quote(name_of(group)),
                        printable_line(group.tie));
  for (const Member& member : group.members) {
    if (member.state == Member::State::left) text += refusal_of(member);
  }
  return text + "\n";
}

// A label and the names, in lines that fit the terminal.
std::string lines_of(std::string_view label, const std::set<std::string>& names,
                     std::size_t columns) {
  std::string text;
  std::string line = fmt::format("  {:12}", label);
  const std::size_t indent = line.size();
  for (const std::string& name : names) {
    const std::string shown = printable_line(name);
    if (line.size() > indent && line.size() + 1 + shown.size() > columns) {
      text += line + "\n";
      line.assign(indent, ' ');
    }
    line += " " + shown;
  }
  return text + line;
}

std::string text_of(const Dropped& dropped, const Style& style) {
  if (dropped.credentials.empty() && dropped.others.empty()) return {};
  std::string text = "Once shared, these servers no longer inherit:\n";
  if (!dropped.credentials.empty()) {
    text += style.painted(Style::Ink::red,
                          lines_of("Credentials:", dropped.credentials, style.columns)) +
            "\n";
  }
  if (!dropped.others.empty()) text += lines_of("Variables:", dropped.others, style.columns) + "\n";
  return text + "If a server needs one, pass it on with `mcpkeep adopt --share --env NAME`.\n\n";
}

void write_group(json::Writer& out, const Group& group) {
  out.begin_object().key("name").string(name_of(group));
  out.key("share").string(group.sharing.share == config::Share::user ? "user" : "project");
  write_string_or_null(out.key("tied_to_project"), group.tie);
  out.key("servers").begin_array();
  for (const Member& member : group.members) {
    const config::Item& item = *member.entry.item;
    out.begin_object().key("name").string(item.server.name);
    out.key("file").string(member.entry.file->path).key("line").integer(item.server.origin.line);
    write_string_or_null(out.key("project"), item.project);
    out.key("state").string(word_for(member.state));
    write_string_or_null(out.key("reason"), member.reason);
    out.end_object();
  }
  out.end_array();
  Dropped dropped;
  dropped.add(group);
  write_strings(out.key("dropped_credentials"),
                {dropped.credentials.begin(), dropped.credentials.end()});
  write_strings(out.key("dropped_variables"), {dropped.others.begin(), dropped.others.end()});
  doctor::write_obstacles(out.key("obstacles"), obstacles_of(group));
  out.end_object();
}

}  // namespace

std::string text_of(const Proposal& proposal, const Style& style) {
  std::string text;
  Dropped dropped;
  for (const Group& group : proposal.groups()) {
    text += text_of(group);
    dropped.add(group);
  }
  return text + text_of(dropped, style);
}

std::string text_of_refusals(const Proposal& before, const Proposal& after) {
  std::string text;
  for (std::size_t group = 0; group < after.groups().size(); ++group) {
    const std::vector<Member>& members = after.groups()[group].members;
    for (std::size_t at = 0; at < members.size(); ++at) {
      if (members[at].state == Member::State::left &&
          before.groups()[group].members[at].state == Member::State::pending) {
        text += refusal_of(members[at]);
      }
    }
  }
  return text.empty() ? text : text + "\n";
}

std::string extent_of(const Proposal& proposal) {
  return counted(std::ranges::count_if(proposal.groups(), is_shared), "server");
}

void write_proposal(json::Writer& out, const Proposal& proposal) {
  out.begin_array();
  for (const Group& group : proposal.groups()) write_group(out, group);
  out.end_array();
}

}  // namespace mcpkeep::app::adopt
