// The time, and timers. The clock never reads the system's time: its owner (the loop, or a test)
// sets it, and it stands still until it is set again. Loop thread only.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/pinned.hpp"

namespace mcpkeep {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::steady_clock::time_point;

// "250 ms", "1.5 s", "30 s".
std::string duration_text(Duration duration);
// "2026-01-31T12:00:00.000Z".
std::string utc_text(Duration since_epoch);
std::string utc_now();

class Timer;

class Clock : Pinned {
 public:
  Time now() const { return now_; }
  void set(Time now) { now_ = now; }

  // The earliest deadline, if any timer is running.
  std::optional<Time> next() const;

  // Fires the timers that are due, earliest first. Those started meanwhile wait for the next call,
  // so a timer that restarts itself cannot starve the loop.
  void fire_due();

  // Moves time on, stopping at each deadline on the way to fire it.
  void advance(Duration duration);

 private:
  friend class Timer;

  // By deadline. Timers with the same deadline are in the order in which they were started.
  using Timers = std::multimap<Time, Timer*>;

  Time now_;
  std::uint64_t starts_ = 0;
  Timers running_;
};

// Calls its action once per start, and never after it is stopped or destroyed. The action may
// destroy the timer.
class Timer : Pinned {
 public:
  Timer(Clock& clock, std::function<void()> action) : clock_(clock), action_(std::move(action)) {}
  ~Timer() { stop(); }

  void start_at(Time deadline);
  void start(Duration delay) { start_at(clock_.now() + delay); }
  // Fires once the events that are ready now have been handled.
  void soon() {
    if (!running() || deadline_ > clock_.now()) start_at(clock_.now());
  }
  void stop();
  bool running() const { return entry_.has_value(); }
  Time deadline() const { return deadline_; }

 private:
  friend class Clock;

  Clock& clock_;
  std::function<void()> action_;
  Time deadline_;
  std::uint64_t start_number_ = 0;  // the clock's count of starts, at this timer's last start
  std::optional<Clock::Timers::iterator> entry_;
};

// A timer for deadlines that are postponed or stopped far more often than they expire, which it
// does without restarting its Timer. In exchange, the loop may wake once for a deadline that no
// longer holds.
class Watchdog : Pinned {
 public:
  Watchdog(Clock& clock, std::function<void()> action)
      : clock_(clock), action_(std::move(action)), timer_(clock, [this] { on_timer(); }) {}

  void start(Duration delay) {
    due_ = clock_.now() + delay;
    if (!timer_.running() || timer_.deadline() > *due_) timer_.start_at(*due_);
  }
  void stop() { due_.reset(); }

 private:
  void on_timer();

  Clock& clock_;
  std::function<void()> action_;
  std::optional<Time> due_;
  Timer timer_;
};

}  // namespace mcpkeep
