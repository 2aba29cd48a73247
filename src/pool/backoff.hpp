// When a server that has failed may be started again.
#pragma once

#include <algorithm>

#include "base/clock.hpp"

namespace mcpkeep::pool {

class Backoff {
 public:
  // A server that has been up this long has proved itself.
  static constexpr Duration sustained{10'000};

  void on_failure(Time now) {
    delay_ = std::clamp(2 * delay_, shortest, longest);
    until_ = now + delay_;
  }
  // For a server that has said when to come back.
  void hold_until(Time until) { until_ = until; }
  Duration delay() const { return delay_; }
  void reset() { *this = {}; }

  Duration remaining(Time now) const {
    return now < until_ ? std::chrono::ceil<Duration>(until_ - now) : Duration::zero();
  }

 private:
  static constexpr Duration shortest{1000};
  static constexpr Duration longest{60'000};

  Duration delay_{};
  Time until_ = Time::min();
};

}  // namespace mcpkeep::pool
