#include "front/admin/status.hpp"

#include "front/tools/pending.hpp"
#include "gateway/catalog_wait.hpp"
#include "wire/failure_json.hpp"

namespace mcpkeep::front {
namespace {

using pool::Instance;

// The worker reads the cache and measures memory. If it is held up, the report goes without.
constexpr Duration longest_report_wait = std::chrono::seconds(5);

// Of a server's copies, the one that has most to tell.
const Instance* foremost(const pool::ServerGroup& group) {
  const auto rank = [](const Instance& instance) {
    return std::tuple(instance.state() == Instance::State::running, instance.pid().has_value(),
                      instance.last_failure().has_value(), instance.catalog() != nullptr);
  };
  const Instance* best = nullptr;
  for (const Instance& instance : group.instances()) {
    if (best == nullptr || rank(instance) > rank(*best)) best = &instance;
  }
  return best;
}

void write_catalog(json::Writer& out, const gateway::VisibleCatalog& offer, bool with_notes) {
  const pool::SharedCatalog& catalog = offer.catalog();
  if (!catalog) return;
  out.key("catalog").begin_object();
  out.key("protocol_version").string(catalog->greeting.version);
  out.key("server_info").value(catalog->greeting.server_info());
  out.key("tools").integer(offer.tools().size());
  out.key("notes").begin_array();
  if (with_notes) {
    for (const std::string& note : catalog->list.notes) out.string(note);
    if (!catalog->list.cut_short.empty())
      out.string("the list was cut short: " + catalog->list.cut_short);
  }
  out.end_array().end_object();
}

void write_use(json::Writer& out, const gateway::Server& server, const pool::Sizes& sizes) {
  std::size_t clients = 0;
  std::size_t open_calls = 0;
  std::size_t memory = 0;
  if (const pool::ServerGroup* group = server.group()) {
    open_calls = group->waiting_calls();
    for (const Instance& instance : group->instances()) {
      clients += instance.clients();
      open_calls += instance.open_calls();
      if (const auto size = sizes.find(instance.pid().value_or(0)); size != sizes.end())
        memory += size->second;
    }
  }
  if (memory > 0) out.key("memory_bytes").integer(memory);
  out.key("clients").integer(clients).key("open_calls").integer(open_calls);
  const gateway::Stats& stats = server.stats();
  out.key("calls").integer(stats.calls()).key("failed_calls").integer(stats.failures());
  out.key("latencies_us").begin_array();
  for (const gateway::Microseconds took : stats.recent()) out.integer(took.count());
  out.end_array();
}

class PendingReport final : public http::Pending {
 public:
  PendingReport(gateway::Gateway& gateway, gateway::Caller& caller, http::Exchange& exchange)
      : gateway_(gateway),
        caller_(caller),
        exchange_(exchange),
        catalog_wait_(gateway.context()),
        deadline_(gateway.context().clock, [this] { report({}); }) {}

  void begin(const Measure& measure) {
    deadline_.start(longest_report_wait);
    catalog_wait_.start(caller_, enabled_servers(gateway_, caller_), Instance::Need::cached,
                        gateway::CatalogWait::Timeout::unlimited, [this, &measure] {
                          std::vector<int> pids = process_ids();
                          if (pids.empty()) return report({});
                          measure(std::move(pids), alive_.guard([this](const pool::Sizes& sizes) {
                            report(sizes);
                          }));
                        });
  }

 private:
  std::vector<int> process_ids() const {
    std::vector<int> pids;
    for (const gateway::Server* server : enabled_servers(gateway_, caller_)) {
      if (server->group() == nullptr) continue;
      for (const Instance& instance : server->group()->instances()) {
        if (const auto pid = instance.pid()) pids.push_back(*pid);
      }
    }
    return pids;
  }

  void report(const pool::Sizes& sizes) {
    out_.begin_array();
    for (gateway::Server& server : gateway_.servers()) {
      if (!caller_.may_use(server)) continue;
      out_.begin_object().key("name").string(server.name());
      server.group() != nullptr ? write_usable(server) : write_unusable(server);
      write_use(out_, server, sizes);
      out_.end_object();
    }
    exchange_.respond({200, out_.end_array().take()});
  }

  void write_usable(gateway::Server& server) {
    const pool::ServerGroup& group = *server.group();
    const gateway::VisibleCatalog& own = caller_.link(server).offer();
    const bool is_admin = caller_.is_admin();
    const Instance* const instance = foremost(group);
    // Another's catalog, or a note, may tell of tools that a limited key is not to know of.
    const bool has_better = is_admin && instance != nullptr && instance->catalog();
    write_catalog(out_, has_better ? server.catalog_for(instance->catalog()) : own, is_admin);
    out_.key("state").string(instance != nullptr ? instance->state_name() : "stopped");
    out_.key("starts").integer(group.starts());
    if (instance == nullptr) return;
    if (instance->pid()) out_.key("pid").integer(*instance->pid());
    if (group.copies() > 1) out_.key("copies").integer(group.copies());
    if (!instance->last_failure()) return;
    Failure failure = *instance->last_failure();
    failure.server = server.name();
    failure.retry_after = instance->backoff();
    wire::write_last_failure(out_, caller_.fit_to_see(std::move(failure)));
  }

  void write_unusable(const gateway::Server& server) {
    const bool is_disabled = server.config().disabled;
    out_.key("state").string(is_disabled ? "disabled" : "broken").key("starts").integer(0);
    if (!is_disabled) wire::write_last_failure(out_, server.unusable());
  }

  gateway::Gateway& gateway_;
  gateway::Caller& caller_;
  http::Exchange& exchange_;
  json::Writer out_;
  gateway::CatalogWait catalog_wait_;
  Timer deadline_;
  Alive alive_;
};

}  // namespace

void report_servers(gateway::Gateway& gateway, gateway::Caller& caller, const Measure& measure,
                    http::Exchange& exchange) {
  keep_new<PendingReport>(exchange, gateway, caller, exchange).begin(measure);
}

}  // namespace mcpkeep::front
