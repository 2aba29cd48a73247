// The time, and timers. The clock never reads the system's time: its owner (the loop, or a test)
// sets it, and it stands still until it is set again. Loop thread only.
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

  // A running timer. The sort key is stored here, so that ordering the heap reads no Timer.
  struct Start {
    Time deadline;
    std::uint64_t order;
    Timer* timer;

    bool before(const Start& other) const {
      return deadline != other.deadline ? deadline < other.deadline : order < other.order;
    }
  };
  using Heap = std::vector<Start>;

  const Start* earliest() const;
  void insert(Timer& timer);
  static void erase(Timer& timer);
  static void sift(Heap& heap, std::size_t slot);

  Time now_;
  std::uint64_t starts_ = 0;
  Heap later_;
  // Timers that were already due when they were started. In `later_`, each would have to be moved
  // through the whole height of the heap.
  Heap at_once_;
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
  void stop() {
    if (running()) Clock::erase(*this);
  }
  bool running() const { return heap_ != nullptr; }
  Time deadline() const { return deadline_; }

 private:
  friend class Clock;

  Clock& clock_;
  std::function<void()> action_;
  Time deadline_;
  Clock::Heap* heap_ = nullptr;
  std::size_t slot_ = 0;
};

// A timer for deadlines that are postponed or stopped far more often than they expire, which it
// does without touching the heap. In exchange, the loop may wake once for a deadline that no longer
// holds.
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
