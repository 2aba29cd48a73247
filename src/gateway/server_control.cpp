#include "gateway/server_control.hpp"

#include <algorithm>

namespace mcpkeep::gateway {

void Steering::restart(const std::vector<pool::Family*>& families, Done done) {
  done_ = std::move(done);
  std::vector<pool::Entry*> entries;
  pool::Family* first = nullptr;
  for (pool::Family* family : families) {
    if (first == nullptr && !family->is_retired()) first = family;
    for (pool::Entry& entry : family->entries()) {
      if (family->is_retired()) {
        halt(entry);
      } else if (entry.state_name() != "stopped") {
        entries.push_back(&entry);
      }
    }
  }
  if (entries.empty() && first != nullptr) entries.push_back(&first->first_entry());
  count_ = entries.size();
  for (pool::Entry* entry : entries) {
    entry->restart();
    await_start(*entry, starts_.emplace_back());
  }
  timer_.soon();
}

void Steering::await_start(pool::Entry& entry, pool::Demand& demand) {
  entry.await(demand, pool::Entry::Need::process, [this, &entry, &demand](const Failure* failure) {
    if (demand.was_recalled() && !entry.family().is_retired()) return await_start(entry, demand);
    if (failure != nullptr && !failure_) failure_ = *failure;
    timer_.soon();
  });
}

void Steering::stop(const std::vector<pool::Family*>& families, Done done) {
  done_ = std::move(done);
  for (pool::Family* family : families) {
    for (pool::Entry& entry : family->entries()) halt(entry);
  }
  timer_.soon();
}

void Steering::halt(pool::Entry& entry) {
  if (entry.state() == pool::Entry::State::starting || entry.state() == pool::Entry::State::running)
    ++count_;
  if (const auto pid = entry.pid()) ending_.push_back(*pid);
  entry.halt();
}

void Steering::review() {
  constexpr Duration interval{20};
  if (std::ranges::any_of(starts_, &pool::Demand::waiting)) return;
  for (const pool::Family* family :
       ending_.empty() ? std::vector<pool::Family*>() : pool_.families()) {
    for (const pool::Entry& entry : family->entries()) {
      if (std::ranges::count(ending_, entry.pid().value_or(0)) > 0) return timer_.start(interval);
    }
  }
  std::exchange(done_, nullptr)(count_, std::optional(failure_));
}

}  // namespace mcpkeep::gateway
