// What `mcpkeep ps` shows.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "config/identity.hpp"
#include "daemon/server/control_server.hpp"
#include "daemon/server/handlers.hpp"
#include "wire/failure_json.hpp"

namespace mcpkeep::daemon {
namespace {

using pool::Entry;
using pool::Family;
using Names = std::vector<std::string>;

// An entry is compared with no more than these, to find the one that it is most like.
constexpr std::size_t most_compared = 16;

// Why each family is not one with an earlier one of its name or its command.
class Kinship {
 public:
  Names add(const config::Server& server) {
    config::Identity identity = identity_of(server, config::Sameness::process);
    std::string program = server.remote ? server.remote->url : server.launch.command;
    for (const std::string& argument : server.launch.args) program.append(1, '\0').append(argument);

    std::optional<Names> fewest;
    for (const std::string& key : {"name " + server.name, "program " + program}) {
      std::vector<const Known*>& kin = kin_[key];
      for (const Known* other : kin) {
        Names names = config::differences(identity, other->identity);
        if (names.empty()) names.emplace_back(other->build != server.build ? "build" : "share");
        if (!fewest || names.size() < fewest->size()) fewest = std::move(names);
      }
    }
    const Known& known = known_.emplace_back(Known{std::move(identity), server.build});
    for (const std::string& key : {"name " + server.name, "program " + program}) {
      if (kin_[key].size() < most_compared) kin_[key].push_back(&known);
    }
    return fewest.value_or(Names());
  }

 private:
  struct Known {
    config::Identity identity;
    std::string build;
  };

  std::list<Known> known_;
  std::map<std::string, std::vector<const Known*>> kin_;
};

std::string difference_between(const Entry& entry, const Entry& first) {
  if (entry.scope() != first.scope()) return "share";
  if (entry.profile().account != first.profile().account) return "API key";
  if (entry.profile() != first.profile()) return "client capabilities";
  return entry.family().server().replicas > 1 ? "replicas" : "client roots or questions";
}

using Clients = std::map<client::OwnerId, pool::ClientLabel>;  // by their numbers

void add_clients(Clients& clients, const Entry& entry) {
  for (const pool::Guest* guest : entry.guests().all()) {
    const pool::Visitor& visitor = guest->visitor;
    if (visitor.is_known || visitor.is_present) clients.emplace(visitor.number, visitor.label);
  }
}

// One process, or all of a server's entries that have none for the same reason.
struct ServerRow {
  const Family* family;
  const Entry* entry;  // null if nobody has used the server
  Names differences;
  Clients clients;
};

bool is_broken(const Entry& entry) {
  return entry.state() == Entry::State::stopped && entry.last_start_failed();
}

// A row for each entry that has something to tell, and one for the clients of all the others.
std::vector<ServerRow> rows_of(const Family& family) {
  std::vector<ServerRow> rows;
  ServerRow stopped{&family, nullptr};
  for (const Entry& entry : family.entries()) {
    if (entry.state_name() != "stopped" || entry.last_failure()) {
      add_clients(rows.emplace_back(ServerRow{&family, &entry}).clients, entry);
      continue;
    }
    add_clients(stopped.clients, entry);
    if (stopped.entry == nullptr ||
        std::pair(entry.starts(), entry.clients()) >
            std::pair(stopped.entry->starts(), stopped.entry->clients()))
      stopped.entry = &entry;
  }
  if (!stopped.clients.empty() || (rows.empty() && !family.holders().empty()))
    rows.push_back(std::move(stopped));
  return rows;
}

void write_clients(json::Writer& out, const Clients& clients) {
  out.key("clients").integer(clients.size()).key("client_list").begin_array();
  for (const auto& [number, label] : clients) {
    out.begin_object().key("agent").string(label.agent);
    if (label.pid != 0) out.key("pid").integer(label.pid);
    if (!label.project.empty()) out.key("project").string(label.project);
    out.end_object();
  }
  out.end_array();
}

void write_conversation_variables(json::Writer& out, const Names& variables) {
  if (variables.empty()) return;
  json::Writer list;
  list.begin_array();
  for (const std::string& name : variables) list.string(name);
  const std::string names = list.end_array().take();
  out.key("per_conversation").value(json::View::trusted(names));
  out.key("remedy").string(fmt::format(
      R"(If {} only conversations apart, put {{"mcpkeep": {{"incidental_env": {}}}}} in )"
      "mcpkeep's own config, ~/.config/mcpkeep/mcp.json.",
      variables.size() == 1 ? "it tells" : "they tell", names));
}

class Census final : public Errand {
 public:
  explicit Census(Visit& visit) : visit_(visit), host_(visit.desk().host()) {
    host_.measure(host_.pool().pids(),
                  alive_.guard([this](const pool::Sizes& sizes) { report(sizes); }));
  }

 private:
  void report(const pool::Sizes& sizes) {
    Kinship kinship;
    std::list<ServerRow> all;
    std::map<std::pair<std::string, std::string>, ServerRow*> broken;  // by name and reason
    for (const Family* family : host_.pool().families()) {
      std::vector<ServerRow> rows = rows_of(*family);
      if (rows.empty()) continue;
      rows.front().differences = kinship.add(family->server());
      for (ServerRow& row : rows | std::views::drop(1))
        row.differences = {difference_between(*row.entry, *rows.front().entry)};
      for (ServerRow& row : rows) {
        ServerRow& added = all.emplace_back(std::move(row));
        if (added.entry == nullptr || !is_broken(*added.entry)) continue;
        // Each agent has its own launch of a server, and they fail alike.
        const auto [first, is_first] = broken.try_emplace(
            {family->server().name, added.entry->last_failure()->reason}, &added);
        if (is_first) continue;
        first->second->clients.merge(added.clients);
        all.pop_back();
      }
    }
    for (const ServerRow& row : all) send(row, sizes);
    report_unusable();
    visit_.finish();
  }

  void send(const ServerRow& row, const pool::Sizes& sizes) {
    const Entry* const entry = row.entry;
    const config::Server& server = row.family->server();
    json::Writer out;
    out.begin_object().key("server").string(server.name);
    out.key("state").string(entry != nullptr ? entry->state_name() : "stopped");
    if (const auto pid = entry != nullptr ? entry->pid() : std::nullopt) {
      out.key("pid").integer(*pid);
      if (sizes.contains(*pid)) out.key("memory_bytes").integer(sizes.at(*pid));
    }
    write_clients(out, row.clients);
    out.key("calls").integer(entry != nullptr ? entry->calls() : 0);
    out.key("open_calls")
        .integer(entry != nullptr ? entry->open_calls() + entry->waiting_calls() : 0);
    out.key("restarts").integer(entry != nullptr && entry->starts() > 0 ? entry->starts() - 1 : 0);
    if (entry != nullptr && entry->state() == Entry::State::running && entry->open_calls() == 0) {
      const auto idle =
          std::chrono::floor<Duration>(host_.context().clock.now() - entry->last_used());
      out.key("idle_ms").integer(std::max(idle, Duration::zero()).count());
    }
    if (!server.remote) out.key("directory").string(server.launch.directory);
    out.key("differs_in").begin_array();
    for (const std::string& name : row.differences) out.string(name);
    out.end_array();
    write_conversation_variables(out, row.family->conversation_variables());
    if (entry != nullptr && entry->state() == Entry::State::waiting)
      out.key("waiting_because").string(host_.pool().room().hindrance(*entry));
    if (entry != nullptr && entry->last_failure()) {
      Failure failure = *entry->last_failure();
      failure.server = server.name;
      failure.retry_after = entry->backoff();
      wire::write_last_failure(out, failure);
    }
    visit_.send(out.end_object().take());
  }

  void report_unusable() {
    std::set<std::string> rows;
    for (runtime::View* view : visit_.desk().views) {
      for (const gateway::Server& server : view->gateway().servers()) {
        if (server.family() != nullptr) continue;
        json::Writer out;
        out.begin_object().key("server").string(server.name());
        out.key("state").string(server.config().disabled ? "disabled" : "broken");
        if (!server.config().disabled) wire::write_last_failure(out, server.unusable());
        const auto [row, is_new] = rows.insert(out.end_object().take());
        if (is_new) visit_.send(*row);
      }
    }
  }

  Visit& visit_;
  runtime::Host& host_;
  Alive alive_;
};

}  // namespace

void report_processes(Visit& visit, json::View) {
  visit.begin<Census>();
}

}  // namespace mcpkeep::daemon
