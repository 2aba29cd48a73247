#include "pool/admission.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "pool/server_group.hpp"

namespace mcpkeep::pool {
namespace {

// A server can become idle whenever a call ends or a client leaves. Admission checks for that at
// these intervals, so that no call has to spend time on telling it.
constexpr Duration interval_while_queued{100};
constexpr Duration interval_of_measuring{2000};

bool is_process(const Instance& instance) {
  return !instance.group().server().remote;
}

}  // namespace

Admission::Admission(const Context& context, const Services& services)
    : context_(context), services_(services), timer_(context.clock, [this] { measure(); }) {}

bool Admission::admit(Instance& instance) {
  if (is_process(instance) && instance.group().has_refs()) stop_unused_namesakes(instance);
  const bool is_free = !is_process(instance) || (!has_budget() && !awaits_predecessor(instance));
  (is_free ? admitted_ : queue_).push_back(&instance);
  if (!is_free) timer_.soon();
  return is_free;
}

// Stops processes of the same name that have no client. Run directly, they would have ended with
// their last client, and freed any port or lock that the new process needs.
void Admission::stop_unused_namesakes(const Instance& instance) {
  const ServerGroup& wanted = instance.group();
  for (Instance* other : admitted_) {
    ServerGroup& group = other->group();
    if (group.server().name != wanted.server().name) continue;
    const bool is_replica =
        &group == &wanted && group.server().replicas > 1 && other->profile() == instance.profile();
    if (!group.has_refs()) {
      // That group is of the config before an edit, or of a project that has been closed.
      group.retire();
    } else if (other->is_starting_or_running() && !is_replica && !other->busy() &&
               other->router().are_all_gone()) {
      other->stop("it has no client, and another process of its name is to start");
    }
  }
}

void Admission::release(Instance& instance) {
  admitted_.remove(&instance);
  queue_.remove(&instance);
  if (!queue_.empty()) timer_.soon();
}

void Admission::reconsider() {
  if (has_budget() || !queue_.empty()) timer_.soon();
}

bool Admission::has_budget() const {
  return context_.limits.max_processes != 0 || context_.limits.memory_budget_mb != 0;
}

Admission::Use Admission::use(Counting counting) const {
  Use sum;
  for (const Instance* instance : admitted_) {
    if (!is_process(*instance)) continue;
    if (counting == Counting::staying && instance->state() == Instance::State::stopping) continue;
    ++sum.processes;
    // A process that is starting is expected to grow to the size of the last one.
    const bool grows = instance->state() == Instance::State::starting;
    sum.bytes += std::max(instance->memory(), grows ? instance->group().usual_memory() : 0);
  }
  return sum;
}

// A server that is over the budget all by itself may still run alone.
Admission::Use Admission::use_with(const Instance& instance, Counting counting) const {
  const Use others = use(counting);
  return {others.processes + 1,
          others.processes == 0 ? 0 : others.bytes + instance.group().usual_memory()};
}

bool Admission::fits(Use use) const {
  const Limits& limits = context_.limits;
  return (limits.max_processes == 0 || use.processes <= limits.max_processes) &&
         (limits.memory_budget_mb == 0 || use.bytes <= limits.memory_budget_mb * mebibyte);
}

// The old process may hold a port or a lock. It is not waited for if it has calls open, since they
// may take an hour.
bool Admission::awaits_predecessor(const Instance& instance) const {
  return std::ranges::any_of(admitted_, [&](const Instance* other) {
    const bool has_lost_its_client = other->scope() != 0 && other->router().empty();
    const bool is_ending = other->state() == Instance::State::stopping && other->open_calls() == 0;
    return (is_ending ||
            ((other->group().is_retired() || has_lost_its_client) && !other->busy())) &&
           other->group().server().name == instance.group().server().name;
  });
}

std::string Admission::reason_to_wait(const Instance& instance) const {
  if (awaits_predecessor(instance)) return "its earlier process has not ended";
  const Limits& limits = context_.limits;
  const Use now = use(Counting::all);
  const std::string running = counted(now.processes, "running server");
  if (limits.max_processes != 0 && now.processes >= limits.max_processes) {
    return fmt::format(
        "there is no room beside {}, busy or kept for an attached client (max_processes is {})",
        running, limits.max_processes);
  }
  return fmt::format(
      "there is no room beside the {} MiB of {}, busy or kept for an attached client "
      "(memory_budget_mb is {})",
      now.bytes / mebibyte, running, limits.memory_budget_mb);
}

bool Admission::stop_one() {
  Instance* oldest = nullptr;
  for (Instance* instance : admitted_) {
    if (!is_process(*instance) || !instance->is_dispensable()) continue;
    if (oldest == nullptr || instance->last_used() < oldest->last_used()) oldest = instance;
  }
  if (oldest == nullptr) return false;
  const std::size_t most = context_.limits.max_processes;
  oldest->stop(fmt::format("it is the least recently used, and room is needed ({})",
                           most != 0 && use(Counting::staying).processes >= most
                               ? "max_processes"
                               : "memory_budget_mb"));
  return true;
}

void Admission::measure() {
  if (is_measuring_) return;
  std::vector<int> pids;
  for (const Instance* instance : admitted_) {
    if (const auto pid = instance->pid()) pids.push_back(*pid);
  }
  if (context_.limits.memory_budget_mb == 0 || pids.empty()) return review();
  is_measuring_ = true;
  services_.measure(pids, alive_.guard([this](const MemoryByPid& sizes) {
    is_measuring_ = false;
    for (Instance* instance : admitted_) {
      const auto size = sizes.find(instance->pid().value_or(0));
      if (size != sizes.end()) instance->on_measured(size->second);
    }
    review();
  }));
}

void Admission::review() {
  bool is_full = false;  // first come, first served
  for (Instance* instance : std::vector(queue_.begin(), queue_.end())) {
    if (std::ranges::count(queue_, instance) == 0 || !instance->still_waits()) continue;
    if (awaits_predecessor(*instance)) continue;
    if (!is_full && fits(use_with(*instance, Counting::all))) {
      queue_.remove(instance);
      admitted_.push_back(instance);
      instance->start();
      continue;
    }
    const auto will_fit = [&] { return fits(use_with(*instance, Counting::staying)); };
    if (!std::exchange(is_full, true)) {
      while (!will_fit() && stop_one()) continue;
    }
    if (!will_fit()) instance->log_wait();
  }
  while (!fits(use(Counting::staying)) && stop_one()) continue;

  const bool must_watch = context_.limits.memory_budget_mb != 0 ? use(Counting::all).processes > 0
                                                                : !fits(use(Counting::staying));
  if (timer_.running()) return;
  if (!queue_.empty()) return timer_.start(interval_while_queued);
  if (must_watch) timer_.start(interval_of_measuring);
}

}  // namespace mcpkeep::pool
