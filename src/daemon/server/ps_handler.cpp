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

using pool::Instance;
using pool::ServerGroup;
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

std::string difference_between(const Instance& instance, const Instance& first) {
  if (instance.scope() != first.scope()) return "share";
  if (instance.profile().account != first.profile().account) return "API key";
  if (instance.profile() != first.profile()) return "client capabilities";
  return instance.group().server().replicas > 1 ? "replicas" : "client roots or questions";
}

using Clients = std::map<client::OwnerId, pool::ClientLabel>;  // by their numbers

void add_clients(Clients& clients, const Instance& instance) {
  for (const pool::Binding* binding : instance.router().all()) {
    const pool::ClientTraits& traits = binding->traits;
    if (traits.is_known || traits.is_present) clients.emplace(traits.number, traits.label);
  }
}

// One process, or all of a server's entries that have none for the same reason.
struct ServerRow {
  const ServerGroup* group;
  const Instance* instance;  // null if nobody has used the server
  Names differences;
  Clients clients;
};

bool is_broken(const Instance& instance) {
  return instance.state() == Instance::State::stopped && instance.last_start_failed();
}

// A row for each entry that has something to tell, and one for the clients of all the others.
std::vector<ServerRow> rows_of(const ServerGroup& group) {
  std::vector<ServerRow> rows;
  ServerRow stopped{&group, nullptr};
  for (const Instance& instance : group.instances()) {
    if (instance.state_name() != "stopped" || instance.last_failure()) {
      add_clients(rows.emplace_back(ServerRow{&group, &instance}).clients, instance);
      continue;
    }
    add_clients(stopped.clients, instance);
    if (stopped.instance == nullptr ||
        std::pair(instance.starts(), instance.clients()) >
            std::pair(stopped.instance->starts(), stopped.instance->clients()))
      stopped.instance = &instance;
  }
  if (!stopped.clients.empty() || (rows.empty() && !group.refs().empty()))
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

class Census final : public ControlHandler {
 public:
  explicit Census(ControlConnection& connection)
      : connection_(connection), host_(connection.control_server().host()) {
    host_.measure(host_.pool().pids(),
                  alive_.guard([this](const pool::Sizes& sizes) { report(sizes); }));
  }

 private:
  void report(const pool::Sizes& sizes) {
    Kinship kinship;
    std::list<ServerRow> all;
    std::map<std::pair<std::string, std::string>, ServerRow*> broken;  // by name and reason
    for (const ServerGroup* group : host_.pool().groups()) {
      std::vector<ServerRow> rows = rows_of(*group);
      if (rows.empty()) continue;
      rows.front().differences = kinship.add(group->server());
      for (ServerRow& row : rows | std::views::drop(1))
        row.differences = {difference_between(*row.instance, *rows.front().instance)};
      for (ServerRow& row : rows) {
        ServerRow& added = all.emplace_back(std::move(row));
        if (added.instance == nullptr || !is_broken(*added.instance)) continue;
        // Each agent has its own launch of a server, and they fail alike.
        const auto [first, is_first] = broken.try_emplace(
            {group->server().name, added.instance->last_failure()->reason}, &added);
        if (is_first) continue;
        first->second->clients.merge(added.clients);
        all.pop_back();
      }
    }
    for (const ServerRow& row : all) send(row, sizes);
    report_unusable();
    connection_.finish();
  }

  void send(const ServerRow& row, const pool::Sizes& sizes) {
    const Instance* const instance = row.instance;
    const config::Server& server = row.group->server();
    json::Writer out;
    out.begin_object().key("server").string(server.name);
    out.key("state").string(instance != nullptr ? instance->state_name() : "stopped");
    if (const auto pid = instance != nullptr ? instance->pid() : std::nullopt) {
      out.key("pid").integer(*pid);
      if (sizes.contains(*pid)) out.key("memory_bytes").integer(sizes.at(*pid));
    }
    write_clients(out, row.clients);
    out.key("calls").integer(instance != nullptr ? instance->calls() : 0);
    out.key("open_calls")
        .integer(instance != nullptr ? instance->open_calls() + instance->waiting_calls() : 0);
    out.key("restarts")
        .integer(instance != nullptr && instance->starts() > 0 ? instance->starts() - 1 : 0);
    if (instance != nullptr && instance->state() == Instance::State::running &&
        instance->open_calls() == 0) {
      const auto idle =
          std::chrono::floor<Duration>(host_.context().clock.now() - instance->last_used());
      out.key("idle_ms").integer(std::max(idle, Duration::zero()).count());
    }
    if (!server.remote) out.key("directory").string(server.launch.directory);
    out.key("differs_in").begin_array();
    for (const std::string& name : row.differences) out.string(name);
    out.end_array();
    write_conversation_variables(out, row.group->conversation_variables());
    if (instance != nullptr && instance->state() == Instance::State::waiting)
      out.key("waiting_because").string(host_.pool().admission().hindrance(*instance));
    if (instance != nullptr && instance->last_failure()) {
      Failure failure = *instance->last_failure();
      failure.server = server.name;
      failure.retry_after = instance->backoff();
      wire::write_last_failure(out, failure);
    }
    connection_.send(out.end_object().take());
  }

  void report_unusable() {
    std::set<std::string> rows;
    for (runtime::ReloadingGateway* view : connection_.control_server().views) {
      for (const gateway::Server& server : view->gateway().servers()) {
        if (server.group() != nullptr) continue;
        json::Writer out;
        out.begin_object().key("server").string(server.name());
        out.key("state").string(server.config().disabled ? "disabled" : "broken");
        if (!server.config().disabled) wire::write_last_failure(out, server.unusable());
        const auto [row, is_new] = rows.insert(out.end_object().take());
        if (is_new) connection_.send(*row);
      }
    }
  }

  ControlConnection& connection_;
  runtime::Runtime& host_;
  Alive alive_;
};

}  // namespace

void report_processes(ControlConnection& connection, json::View) {
  connection.begin<Census>();
}

}  // namespace mcpkeep::daemon
