#include "base/clock.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mcpkeep {

std::string duration_text(Duration duration) {
  if (duration.count() < 1000) return fmt::format("{} ms", duration.count());
  return fmt::format("{} s", static_cast<double>(duration.count()) / 1000);
}

std::optional<Time> Clock::next() const {
  if (heap_.empty()) return std::nullopt;
  return heap_.front()->deadline_;
}

void Clock::fire_due() {
  const std::uint64_t last = starts_;
  while (!heap_.empty() && heap_.front()->deadline_ <= now_ && heap_.front()->order_ <= last) {
    Timer& timer = *heap_.front();
    erase(timer);
    const auto action = timer.action_;  // a copy, as the action may destroy its timer
    action();
  }
}

void Clock::advance(Duration duration) {
  const Time end = now_ + duration;
  for (auto due = next(); due && *due <= end; due = next()) {
    now_ = std::max(now_, *due);
    fire_due();
  }
  now_ = end;
}

void Clock::insert(Timer& timer) {
  timer.order_ = ++starts_;
  heap_.push_back(&timer);
  settle(heap_.size() - 1);
}

void Clock::erase(Timer& timer) {
  const std::size_t slot = timer.slot_;
  heap_[slot] = heap_.back();
  heap_.pop_back();
  timer.slot_ = Timer::no_slot;
  if (slot < heap_.size()) settle(slot);
}

// Moves the timer in `slot` up or down to where it belongs.
void Clock::settle(std::size_t slot) {
  Timer* const timer = heap_[slot];
  const auto pull = [&](std::size_t from) {
    heap_[slot] = heap_[from];
    heap_[slot]->slot_ = slot;
    slot = from;
  };
  while (slot > 0 && timer->before(*heap_[(slot - 1) / 2])) pull((slot - 1) / 2);
  for (std::size_t child = 2 * slot + 1; child < heap_.size(); child = 2 * slot + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1]->before(*heap_[child])) ++child;
    if (!heap_[child]->before(*timer)) break;
    pull(child);
  }
  heap_[slot] = timer;
  timer->slot_ = slot;
}

void Timer::start_at(Time deadline) {
  stop();
  deadline_ = deadline;
  clock_.insert(*this);
}

void Timer::stop() {
  if (running()) clock_.erase(*this);
}

}  // namespace mcpkeep
