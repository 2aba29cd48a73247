#include "serve/scrapes.hpp"

#include "base/version.hpp"
#include "os/process/memory.hpp"
#include "os/this_process.hpp"
#include "serve/metrics.hpp"

namespace mcpkeep::serve {

struct Scrapes::Scrape final : http::Pending, Pinned {
  Scrape(std::list<Scrape*>& list_in, const gateway::Caller& caller_in, http::Exchange& exchange_in)
      : list(list_in),
        place(list.insert(list.end(), this)),
        caller(caller_in),
        exchange(exchange_in) {}
  ~Scrape() override { list.erase(place); }

  std::list<Scrape*>& list;
  std::list<Scrape*>::iterator place;
  const gateway::Caller& caller;
  http::Exchange& exchange;
};

void Scrapes::answer(const gateway::Caller& caller, http::Exchange& exchange) {
  exchange.keep(std::make_unique<Scrape>(waiting_, caller, exchange));
  if (std::exchange(is_measuring_, true)) return;
  runtime_.supervisor().measure(alive_.guard([this](const auto& memory) { on_measured(memory); }));
}

void Scrapes::on_measured(const gateway::MemoryByPid& memory) {
  is_measuring_ = false;
  while (!waiting_.empty()) {
    const Scrape& scrape = *waiting_.front();
    std::string text = metrics_of_servers(gateway_, scrape.caller, memory);
    if (scrape.caller.is_admin()) text += own_metrics() + more_();
    scrape.exchange.respond({200, std::move(text), metrics_content_type});
  }
}

std::string Scrapes::own_metrics() const {
  const std::chrono::duration<double> cpu = own_cpu_time();
  std::string text = metric_head("mcpkeep_build_info", "gauge", "Always 1.");
  text += fmt::format("mcpkeep_build_info{{version=\"{}\"}} 1\n", version());
  text += one_metric("mcpkeep_buffer_bytes", "gauge",
                     "Memory held by messages, which max_buffer_bytes limits.",
                     runtime_.context().budget.used());
  text += one_metric("process_resident_memory_bytes", "gauge", "Resident memory of mcpkeep itself.",
                     process::own_resident_bytes());
  text += metric_head("process_cpu_seconds_total", "counter", "CPU time of mcpkeep itself.");
  return text + fmt::format("process_cpu_seconds_total {:.9f}\n", cpu.count());
}

}  // namespace mcpkeep::serve
