#include "front/admin/status.hpp"

#include <algorithm>
#include <iterator>

#include "front/tools/pending.hpp"
#include "gateway/catalog_wait.hpp"
#include "gateway/status.hpp"
#include "wire/failure_json.hpp"

namespace mcpkeep::front {
namespace {

// The worker reads the cache and measures memory. If it is held up, the report is made
// without them.
constexpr Duration longest_report_wait = std::chrono::seconds(5);

void write_catalog(json::Writer& out, const gateway::VisibleCatalog& visible, bool with_notes) {
  const mcp::SharedCatalog& catalog = visible.catalog();
  if (!catalog) return;
  out.key("catalog").begin_object();
  out.key("protocol_version").string(catalog->greeting.version);
  out.key("server_info").value(catalog->greeting.server_info());
  out.key("tools").integer(visible.tools().size());
  out.key("notes").begin_array();
  if (with_notes) {
    for (const std::string& note : catalog->list.notes) out.string(note);
    if (!catalog->list.cut_short.empty())
      out.string("the list was cut short: " + catalog->list.cut_short);
  }
  out.end_array().end_object();
}

void write_server(json::Writer& out, gateway::Binding& binding,
                  const gateway::MemoryByPid& memory) {
  gateway::Server& server = binding.server();
  const gateway::Caller& caller = binding.caller();
  const gateway::VisibleCatalog& own = binding.visible_catalog();
  const gateway::Status status = status_of(server);
  out.begin_object().key("name").string(server.name());
  // Another client's catalog, or a note, may name tools that a limited key must not learn of.
  const bool shows_any_catalog = caller.is_admin() && status.catalog;
  write_catalog(out, shows_any_catalog ? server.catalog_for(status.catalog) : own,
                caller.is_admin());
  out.key("state").string(status.state).key("starts").integer(status.starts);
  if (status.pid) out.key("pid").integer(*status.pid);
  if (status.processes > 1) out.key("copies").integer(status.processes);
  if (status.last_failure) wire::write_last_failure(out, caller.redacted(*status.last_failure));
  if (const std::size_t bytes = status.memory_in(memory)) out.key("memory_bytes").integer(bytes);
  out.key("clients").integer(status.clients);
  out.key("open_calls").integer(status.open_calls + status.waiting_calls);
  const gateway::Stats& stats = server.stats();
  out.key("calls").integer(stats.calls()).key("failed_calls").integer(stats.failures());
  out.key("latencies_us").begin_array();
  for (const gateway::Microseconds took : stats.recent()) out.integer(took.count());
  out.end_array().end_object();
}

class PendingReport final : public http::Pending {
 public:
  PendingReport(gateway::Caller& caller, http::Exchange& exchange)
      : gateway_(caller.gateway()),
        caller_(caller),
        exchange_(exchange),
        catalog_wait_(gateway_.context()),
        deadline_(gateway_.context().clock, [this] { report({}); }) {}

  void begin() {
    deadline_.start(longest_report_wait);
    catalog_wait_.start(caller_, enabled_servers(gateway_, caller_), gateway::Need::cached,
                        gateway::CatalogWait::Timeout::unlimited, [this] { measure(); });
  }

 private:
  void measure() {
    std::vector<int> pids;
    for (const gateway::Server* server : enabled_servers(gateway_, caller_))
      std::ranges::copy(status_of(*server).pids, std::back_inserter(pids));
    if (pids.empty()) return report({});
    gateway_.supervisor().measure(std::move(pids),
                                  alive_.guard([this](const auto& memory) { report(memory); }));
  }

  void report(const gateway::MemoryByPid& memory) {
    json::Writer out;
    out.begin_array();
    for (gateway::Server& server : gateway_.servers()) {
      if (caller_.may_use(server)) write_server(out, caller_.binding(server), memory);
    }
    exchange_.respond({200, out.end_array().take()});
  }

  gateway::Gateway& gateway_;
  gateway::Caller& caller_;
  http::Exchange& exchange_;
  gateway::CatalogWait catalog_wait_;
  Timer deadline_;
  Alive alive_;
};

}  // namespace

void report_servers(gateway::Caller& caller, http::Exchange& exchange) {
  keep_new<PendingReport>(exchange, caller, exchange).begin();
}

}  // namespace mcpkeep::front
