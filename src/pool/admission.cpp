#include "pool/admission.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "pool/server_group.hpp"

namespace mcpkeep::pool {
namespace {

// A call that ends or a client that leaves can free a server at any time. Looking again at these
// intervals keeps that knowledge off the path of every call.
constexpr Duration interval_while_queued{100};
constexpr Duration interval_of_measuring{2000};

bool is_process(const Entry& entry) {
  return !entry.family().server().remote;
}

}  // namespace

Room::Room(const Context& context, const Services& services)
    : context_(context), services_(services), timer_(context.clock, [this] { measure(); }) {}

bool Room::admit(Entry& entry) {
  if (is_process(entry) && !entry.family().holders().empty()) stop_unused_namesakes(entry);
  const bool is_free = !is_process(entry) || (!has_budget() && !awaits_predecessor(entry));
  (is_free ? occupants_ : queue_).push_back(&entry);
  if (!is_free) timer_.soon();
  return is_free;
}

// Run directly, a process would have ended with its last client, and freed its port or lock.
void Room::stop_unused_namesakes(const Entry& entry) {
  const Family& wanted = entry.family();
  for (Entry* other : occupants_) {
    Family& family = other->family();
    if (family.server().name != wanted.server().name) continue;
    const bool is_replica =
        &family == &wanted && family.server().replicas > 1 && other->profile() == entry.profile();
    const bool is_up =
        other->state() == Entry::State::starting || other->state() == Entry::State::running;
    if (family.holders().empty()) {
      // It is the entry as it was before an edit, or in a project that has been closed.
      family.parting_ = Parting::retire;
      family.on_holder_changed();
    } else if (is_up && !is_replica && !other->busy() && other->guests().are_all_gone()) {
      other->stop("it has no client, and another process of its name is to start");
    }
  }
}

void Room::release(Entry& entry) {
  occupants_.remove(&entry);
  queue_.remove(&entry);
  if (!queue_.empty()) timer_.soon();
}

void Room::reconsider() {
  if (has_budget() || !queue_.empty()) timer_.soon();
}

bool Room::has_budget() const {
  return context_.limits.max_processes != 0 || context_.limits.memory_budget_mb != 0;
}

Room::Use Room::use(Counting counting) const {
  Use sum;
  for (const Entry* entry : occupants_) {
    if (!is_process(*entry)) continue;
    if (counting == Counting::staying && entry->state() == Entry::State::stopping) continue;
    ++sum.processes;
    // One that is starting will grow to what it was the last time.
    const bool grows = entry->state() == Entry::State::starting;
    sum.bytes += std::max(entry->memory_, grows ? entry->family().usual_memory_ : 0);
  }
  return sum;
}

// A server that is over the budget all by itself may still run alone.
Room::Use Room::use_with(const Entry& entry, Counting counting) const {
  const Use others = use(counting);
  return {others.processes + 1,
          others.processes == 0 ? 0 : others.bytes + entry.family().usual_memory_};
}

bool Room::fits(Use use) const {
  const Limits& limits = context_.limits;
  return (limits.max_processes == 0 || use.processes <= limits.max_processes) &&
         (limits.memory_budget_mb == 0 || use.bytes <= limits.memory_budget_mb * mebibyte);
}

// The old process may hold a port or a lock. One that has calls open is not waited for, as they
// may take an hour.
bool Room::awaits_predecessor(const Entry& entry) const {
  return std::ranges::any_of(occupants_, [&](const Entry* other) {
    const bool has_lost_its_client = other->scope() != 0 && other->guests_.empty();
    const bool is_ending = other->state() == Entry::State::stopping && other->open_calls() == 0;
    return (is_ending ||
            ((other->family().is_retired() || has_lost_its_client) && !other->busy())) &&
           other->family().server().name == entry.family().server().name;
  });
}

std::string Room::hindrance(const Entry& entry) const {
  if (awaits_predecessor(entry)) return "its earlier process has not ended";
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

bool Room::stop_one() {
  Entry* oldest = nullptr;
  for (Entry* entry : occupants_) {
    if (!is_process(*entry) || !entry->is_dispensable()) continue;
    if (oldest == nullptr || entry->last_used() < oldest->last_used()) oldest = entry;
  }
  if (oldest == nullptr) return false;
  const std::size_t most = context_.limits.max_processes;
  oldest->stop(fmt::format("it is the least recently used, and room is needed ({})",
                           most != 0 && use(Counting::staying).processes >= most
                               ? "max_processes"
                               : "memory_budget_mb"));
  return true;
}

void Room::measure() {
  if (is_measuring_) return;
  std::vector<int> pids;
  for (const Entry* entry : occupants_) {
    if (const auto pid = entry->pid()) pids.push_back(*pid);
  }
  if (context_.limits.memory_budget_mb == 0 || pids.empty()) return review();
  is_measuring_ = true;
  services_.measure(pids, alive_.guard([this](const Sizes& sizes) {
    is_measuring_ = false;
    for (Entry* entry : occupants_) {
      const auto size = sizes.find(entry->pid().value_or(0));
      if (size != sizes.end()) entry->on_measured(size->second);
    }
    review();
  }));
}

void Room::review() {
  bool is_full = false;  // first come, first served
  for (Entry* entry : std::vector(queue_.begin(), queue_.end())) {
    if (std::ranges::count(queue_, entry) == 0 || !entry->still_waits()) continue;
    if (awaits_predecessor(*entry)) continue;
    if (!is_full && fits(use_with(*entry, Counting::all))) {
      queue_.remove(entry);
      occupants_.push_back(entry);
      entry->start();
      continue;
    }
    const auto will_fit = [&] { return fits(use_with(*entry, Counting::staying)); };
    if (!std::exchange(is_full, true)) {
      while (!will_fit() && stop_one()) continue;
    }
    if (!will_fit()) entry->on_held_back();
  }
  while (!fits(use(Counting::staying)) && stop_one()) continue;

  const bool must_watch = context_.limits.memory_budget_mb != 0 ? use(Counting::all).processes > 0
                                                                : !fits(use(Counting::staying));
  if (timer_.running()) return;
  if (!queue_.empty()) return timer_.start(interval_while_queued);
  if (must_watch) timer_.start(interval_of_measuring);
}

}  // namespace mcpkeep::pool
