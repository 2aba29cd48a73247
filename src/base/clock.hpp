// Time and the one deadline heap. The clock never looks at the system: its owner (the loop, or a
// test) tells it the time, which then stands still until it is told again. Loop thread only.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/pinned.hpp"

namespace mcpkeep {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::steady_clock::time_point;

// "250 ms", "1.5 s", "30 s".
std::string duration_text(Duration duration);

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

  void insert(Timer& timer);
  void erase(Timer& timer);
  void settle(std::size_t slot);

  Time now_;
  std::uint64_t starts_ = 0;
  std::vector<Timer*> heap_;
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
  bool running() const { return slot_ != no_slot; }

 private:
  friend class Clock;
  static constexpr std::size_t no_slot = SIZE_MAX;

  bool before(const Timer& other) const {
    return deadline_ != other.deadline_ ? deadline_ < other.deadline_ : order_ < other.order_;
  }

  Clock& clock_;
  std::function<void()> action_;
  Time deadline_;
  std::uint64_t order_ = 0;
  std::size_t slot_ = no_slot;
};

}  // namespace mcpkeep
