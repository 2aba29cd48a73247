#include "gateway/status.hpp"

#include <algorithm>
#include <span>

namespace mcpkeep::gateway {
namespace {

auto rank_for_status(const pool::Instance& instance) {
  return std::tuple(instance.state() == pool::Instance::State::running, instance.pid().has_value(),
                    instance.last_failure().has_value(), instance.catalog() != nullptr);
}

template <typename Instances>
Status combined_status(const std::string& name, const Instances& instances) {
  Status status{name};
  if (instances.empty()) return status;
  const pool::Instance& shown = *std::ranges::max_element(instances, {}, rank_for_status);
  status.state = shown.state_name();
  status.pid = shown.pid();
  status.backoff = shown.backoff();
  status.last_exit = shown.last_exit();
  status.catalog = shown.catalog();
  status.last_failure = shown.last_failure();
  if (status.last_failure) {
    status.last_failure->server = name;
    status.last_failure->retry_after = status.backoff;
  }

  const Time now = shown.context().clock.now();
  for (const pool::Instance& instance : instances) {
    if (instance.pid()) status.pids.push_back(*instance.pid());
    if (instance.is_starting_or_running()) ++status.processes;
    status.clients += instance.router().clients();
    status.starts += instance.starts();
    status.calls += instance.calls();
    status.open_calls += instance.open_calls();
    status.waiting_calls += instance.waiting_calls();
    status.is_failing = status.is_failing || instance.backoff() > Duration::zero();
    if (instance.state() != pool::Instance::State::running) continue;
    const auto idle = std::chrono::floor<Duration>(now - std::min(instance.last_used(), now));
    status.idle = std::min(status.idle.value_or(idle), idle);
  }
  if (status.open_calls + status.waiting_calls > 0) status.idle.reset();
  return status;
}

}  // namespace

std::size_t Status::memory_in(const MemoryByPid& memory) const {
  std::size_t bytes = 0;
  for (const int each : pids) bytes += memory.contains(each) ? memory.at(each) : 0;
  return bytes;
}

Status status_of(const Server& server) {
  if (server.config().disabled)
    return {.name = server.name(), .state = "disabled", .is_failing = true};
  if (!server.is_usable()) {
    return {.name = server.name(),
            .state = "broken",
            .last_failure = server.unusable(),
            .is_failing = true};
  }
  const pool::ServerGroup& group = *server.group();
  Status status = combined_status(server.name(), group.instances());
  // The group also counts the starts of instances that are gone, and the calls in its queue.
  status.starts = group.starts();
  status.waiting_calls = group.waiting_calls();
  status.generation = group.number();
  return status;
}

Status status_of(const pool::Instance& instance) {
  return combined_status(instance.group().server().name, std::span(&instance, 1));
}

}  // namespace mcpkeep::gateway
