// Runs the embedding program's callbacks. They run from a timer, when none of our objects is in the
// middle of a change, so that they may use the Host. Loop thread only.
#pragma once

#include <deque>
#include <functional>
#include <mcpkeep/host.hpp>
#include <optional>

#include "base/clock.hpp"
#include "base/log.hpp"

namespace mcpkeep::library {

class Callbacks : Pinned {
 public:
  explicit Callbacks(std::function<void(const v1::LogEntry&)> on_log)
      : on_log_(std::move(on_log)) {}

  // The runtime that owns the clock needs our log first, so the clock is attached later and
  // detached earlier.
  void attach(Clock& clock);
  void detach() { timer_.reset(); }

  void add(std::function<void()> callback);
  void run();
  Log log(v1::LogEntry::Level threshold);

 private:
  void report(std::string_view thrown) const;

  std::function<void(const v1::LogEntry&)> on_log_;
  std::deque<std::function<void()>> due_;  // those of one turn of the loop
  std::optional<Timer> timer_;
};

}  // namespace mcpkeep::library
