// What `mcpkeep ps` shows.
#include <algorithm>
#include <set>

#include "config/identity.hpp"
#include "daemon/desk.hpp"
#include "daemon/errands.hpp"
#include "front/failure_json.hpp"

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

class Census final : public Errand {
 public:
  explicit Census(Visit& visit) : visit_(visit), host_(visit.desk().host()) {
    host_.measure(host_.pool().pids(),
                  alive_.guard([this](const pool::Sizes& sizes) { report(sizes); }));
  }

 private:
  void report(const pool::Sizes& sizes) {
    Kinship kinship;
    for (const Family* family : host_.pool().families()) {
      const std::vector<const Entry*> entries = entries_to_show(*family);
      if (entries.empty() && family->holders().empty()) continue;
      const Names apart = kinship.add(family->server());
      if (entries.empty()) send(*family, nullptr, apart, sizes);
      for (const Entry* entry : entries) {
        send(*family, entry,
             entry == entries.front() ? apart : Names{difference_between(*entry, *entries.front())},
             sizes);
      }
    }
    report_unusable();
    visit_.finish();
  }

  // Those that have something to tell. Without one, the one with most clients stands for all.
  static std::vector<const Entry*> entries_to_show(const Family& family) {
    std::vector<const Entry*> shown;
    const Entry* best = nullptr;
    for (const Entry& entry : family.entries()) {
      if (entry.state_name() != "stopped" || entry.last_failure()) shown.push_back(&entry);
      if (best == nullptr ||
          std::pair(entry.starts(), entry.clients()) > std::pair(best->starts(), best->clients()))
        best = &entry;
    }
    if (shown.empty() && best != nullptr && !family.holders().empty()) shown.push_back(best);
    return shown;
  }

  void send(const Family& family, const Entry* entry, const Names& apart,
            const pool::Sizes& sizes) {
    const config::Server& server = family.server();
    json::Writer out;
    out.begin_object().key("server").string(server.name);
    out.key("state").string(entry != nullptr ? entry->state_name() : "stopped");
    if (const auto pid = entry != nullptr ? entry->pid() : std::nullopt) {
      out.key("pid").integer(*pid);
      if (sizes.contains(*pid)) out.key("memory_bytes").integer(sizes.at(*pid));
    }
    out.key("clients").integer(entry != nullptr ? entry->clients() : 0);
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
    for (const std::string& name : apart) out.string(name);
    out.end_array();
    if (entry != nullptr && entry->state() == Entry::State::waiting)
      out.key("waiting_because").string(host_.pool().room().hindrance(*entry));
    if (entry != nullptr && entry->last_failure()) {
      Failure failure = *entry->last_failure();
      failure.server = server.name;
      failure.retry_after = entry->backoff();
      front::write_last_failure(out, failure);
    }
    visit_.send(out.end_object().take());
  }

  void report_unusable() {
    std::set<std::string> rows;
    for (host::View* view : visit_.desk().views) {
      for (const gateway::Server& server : view->gateway().servers()) {
        if (server.family() != nullptr) continue;
        json::Writer out;
        out.begin_object().key("server").string(server.name());
        out.key("state").string(server.config().disabled ? "disabled" : "broken");
        if (!server.config().disabled) front::write_last_failure(out, server.unusable());
        const auto [row, is_new] = rows.insert(out.end_object().take());
        if (is_new) visit_.send(*row);
      }
    }
  }

  Visit& visit_;
  host::Host& host_;
  Alive alive_;
};

}  // namespace

void report_processes(Visit& visit, json::View) {
  visit.begin<Census>();
}

}  // namespace mcpkeep::daemon
