#include "serve/metrics.hpp"

#include "base/text.hpp"
#include "gateway/status.hpp"

namespace mcpkeep::serve {
namespace {

using gateway::Stats;

struct Measured {
  std::string label;
  const Stats* stats = nullptr;
  std::uint64_t calls = 0;
  std::uint64_t open = 0;
  std::uint64_t queued = 0;
  std::uint64_t starts = 0;
  std::uint64_t processes = 0;
  std::uint64_t bytes = 0;
  std::uint64_t failing = 0;
};

struct PlainMetric {
  std::string_view name;
  std::string_view type;
  std::string_view help;
  std::uint64_t Measured::* value;
};

constexpr PlainMetric plain_metrics[] = {
    {"mcpkeep_calls_total", "counter", "Tool calls that have ended, failed ones included.",
     &Measured::calls},
    {"mcpkeep_open_calls", "gauge", "Requests that a process has and has not answered.",
     &Measured::open},
    {"mcpkeep_queued_calls", "gauge", "Requests that wait for a process or for their turn.",
     &Measured::queued},
    {"mcpkeep_server_starts_total", "counter", "Attempts to start a process.", &Measured::starts},
    {"mcpkeep_server_processes", "gauge", "Processes that are starting or running.",
     &Measured::processes},
    {"mcpkeep_server_resident_memory_bytes", "gauge",
     "Resident memory of the processes and their descendants.", &Measured::bytes},
    {"mcpkeep_server_failing", "gauge",
     "1 if the entry is broken or a process is backing off, else 0.", &Measured::failing},
};

std::string server_label(std::string_view name) {
  std::string label = "server=\"";
  for (const char c : printable_line(name)) {
    if (c == '"' || c == '\\') label += '\\';
    label += c;
  }
  return label + '"';
}

Measured measured(const gateway::Server& server, const gateway::MemoryByPid& memory) {
  const gateway::Status status = status_of(server);
  return {.label = server_label(server.name()),
          .stats = &server.stats(),
          .calls = server.stats().calls(),
          .open = status.open_calls,
          .queued = status.waiting_calls,
          .starts = status.starts,
          .processes = status.processes,
          .bytes = status.memory_in(memory),
          .failing = status.is_failing ? 1U : 0U};
}

std::string failure_metrics(const std::vector<Measured>& servers) {
  constexpr std::string_view name = "mcpkeep_call_failures_total";
  std::string text = metric_head(name, "counter", "Tool calls that have failed, by kind.");
  // Zeros too: a rate misses the step by which a series first appears.
  for (const Measured& server : servers) {
    for (std::size_t i = 0; i < Stats::kinds; ++i) {
      const auto kind = static_cast<FailureKind>(i);
      text += fmt::format("{}{{{},kind=\"{}\"}} {}\n", name, server.label, name_of(kind),
                          server.stats->failures(kind));
    }
  }
  return text;
}

std::string duration_metrics(const std::vector<Measured>& servers) {
  constexpr std::string_view name = "mcpkeep_call_duration_seconds";
  const auto seconds = [](std::int64_t micro) { return static_cast<double>(micro) / 1e6; };
  std::string text = metric_head(name, "histogram",
                                 "From a tool call's arrival to its end, with start-up and queue.");
  for (const Measured& server : servers) {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < Stats::bounds.size(); ++i) {
      count += server.stats->histogram()[i];
      text += fmt::format("{}_bucket{{{},le=\"{}\"}} {}\n", name, server.label,
                          seconds(Stats::bounds[i]), count);
    }
    text += fmt::format("{0}_bucket{{{1},le=\"+Inf\"}} {2}\n{0}_sum{{{1}}} {3:.6f}\n", name,
                        server.label, server.calls, seconds(server.stats->total().count()));
    text += fmt::format("{}_count{{{}}} {}\n", name, server.label, server.calls);
  }
  return text;
}

}  // namespace

std::string metric_head(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

std::string one_metric(std::string_view name, std::string_view type, std::string_view help,
                       std::uint64_t value) {
  return fmt::format("{}{} {}\n", metric_head(name, type, help), name, value);
}

std::string metrics_of_servers(gateway::Gateway& gateway, const gateway::Caller& caller,
                               const gateway::MemoryByPid& memory) {
  std::vector<Measured> servers;
  for (const gateway::Server& server : gateway.servers()) {
    if (!server.config().disabled && caller.may_use(server))
      servers.push_back(measured(server, memory));
  }
  std::string text;
  for (const PlainMetric& metric : plain_metrics) {
    text += metric_head(metric.name, metric.type, metric.help);
    for (const Measured& server : servers)
      text += fmt::format("{}{{{}}} {}\n", metric.name, server.label, server.*metric.value);
  }
  return text + failure_metrics(servers) + duration_metrics(servers);
}

}  // namespace mcpkeep::serve
