#include "base/clock.hpp"

#include <fmt/core.h>

#include <algorithm>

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

std::optional<Time> Clock::next() const {
  return running_.empty() ? std::nullopt : std::optional(running_.begin()->first);
}

void Clock::fire_due() {
  const std::uint64_t last = starts_;
  while (!running_.empty()) {
    Timer& timer = *running_.begin()->second;
    if (timer.deadline_ > now_ || timer.start_number_ > last) return;
    timer.stop();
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

void Timer::start_at(Time deadline) {
  stop();
  deadline_ = deadline;
  start_number_ = ++clock_.starts_;
  entry_ = clock_.running_.emplace(deadline, this);
}

void Timer::stop() {
  if (entry_) clock_.running_.erase(*entry_);
  entry_.reset();
}

void Watchdog::on_timer() {
  if (!due_) return;
  if (*due_ > clock_.now()) return timer_.start_at(*due_);
  due_.reset();
  const auto action = action_;  // a copy, as the action may destroy this
  action();
}

}  // namespace mcpkeep
