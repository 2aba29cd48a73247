#include "base/clock.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace mcpkeep {

std::string duration_text(Duration duration) {
  if (duration.count() < 1000) return fmt::format("{} ms", duration.count());
  return fmt::format("{} s", static_cast<double>(duration.count()) / 1000);
}

std::string utc_text(Duration since_epoch) {
  const auto days = std::chrono::floor<std::chrono::days>(since_epoch);
  const std::chrono::year_month_day date{std::chrono::sys_days(days)};
  const std::chrono::hh_mm_ss time(since_epoch - days);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     time.hours().count(), time.minutes().count(), time.seconds().count(),
                     time.subseconds().count());
}

std::string utc_now() {
  return utc_text(
      std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()));
}

const Clock::Start* Clock::earliest() const {
  if (at_once_.empty()) return later_.empty() ? nullptr : later_.data();
  return later_.empty() || at_once_.front().before(later_.front()) ? at_once_.data()
                                                                   : later_.data();
}

std::optional<Time> Clock::next() const {
  const Start* const first = earliest();
  return first != nullptr ? std::optional(first->deadline) : std::nullopt;
}

void Clock::fire_due() {
  const std::uint64_t last = starts_;
  for (const Start* first = earliest();
       first != nullptr && first->deadline <= now_ && first->order <= last; first = earliest()) {
    Timer& timer = *first->timer;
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
  Heap& heap = timer.deadline_ <= now_ ? at_once_ : later_;
  timer.heap_ = &heap;
  heap.push_back({timer.deadline_, ++starts_, &timer});
  sift(heap, heap.size() - 1);
}

void Clock::erase(Timer& timer) {
  Heap& heap = *std::exchange(timer.heap_, nullptr);
  heap[timer.slot_] = heap.back();
  heap.pop_back();
  if (timer.slot_ < heap.size()) sift(heap, timer.slot_);
}

// Moves what is in `slot` up or down to where it belongs.
void Clock::sift(Heap& heap, std::size_t slot) {
  const Start moving = heap[slot];
  const auto pull = [&](std::size_t from) {
    heap[slot] = heap[from];
    heap[slot].timer->slot_ = slot;
    slot = from;
  };
  while (slot > 0 && moving.before(heap[(slot - 1) / 2])) pull((slot - 1) / 2);
  for (std::size_t child = 2 * slot + 1; child < heap.size(); child = 2 * slot + 1) {
    if (child + 1 < heap.size() && heap[child + 1].before(heap[child])) ++child;
    if (!heap[child].before(moving)) break;
    pull(child);
  }
  heap[slot] = moving;
  moving.timer->slot_ = slot;
}

void Timer::start_at(Time deadline) {
  stop();
  deadline_ = deadline;
  clock_.insert(*this);
}

void Watchdog::on_timer() {
  if (!due_) return;
  if (*due_ > clock_.now()) return timer_.start_at(*due_);
  due_.reset();
  const auto action = action_;  // a copy, as the action may destroy this
  action();
}

}  // namespace mcpkeep
