// One memory budget for all large buffers. When it runs out, the largest buffer that may be dropped
// is dropped: partial messages that waited for memory instead would deadlock. Loop thread only.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "base/pinned.hpp"

namespace mcpkeep {

class Charge;

class Budget : Pinned {
 public:
  // A buffer up to this size is not counted, so large messages never crowd out small ones. The
  // limits on connections and open calls bound how many there are.
  static constexpr std::size_t free_bytes = std::size_t{32} * 1024;

  explicit Budget(std::size_t limit) : limit_(limit) {}

  std::size_t limit() const { return limit_; }
  void set_limit(std::size_t limit) { limit_ = limit; }
  std::size_t used() const { return used_; }

  // Called, if set, when a buffer is no longer counted.
  std::function<void()> on_released;

 private:
  friend class Charge;

  std::size_t limit_;
  std::size_t used_ = 0;
  std::vector<Charge*> charges_;  // the buffers that are counted now
};

// One buffer's share of the budget.
class Charge : Pinned {
 public:
  // `shed` frees the buffer when another buffer needs the memory. It runs inside that buffer's
  // `grow_to`, so it must do no more than free memory and set a flag. A buffer without `shed`, or
  // whose `may_shed` returns false, is never dropped.
  explicit Charge(Budget& budget, std::function<void()> shed = {},
                  std::function<bool()> may_shed = {})
      : budget_(budget), shed_(std::move(shed)), may_shed_(std::move(may_shed)) {}
  ~Charge() { set(0); }

  // Sets the charge to `bytes`, and drops larger buffers if the budget requires it. Returns false,
  // with the charge unchanged, if no larger buffer can be dropped.
  [[nodiscard]] bool grow_to(std::size_t bytes) {
    if (bytes > Budget::free_bytes && !shed_others_for(bytes)) return false;
    set(bytes);
    return true;
  }

  // Records the size without checking the limit: for shrinking, and for bytes that are taken over
  // from another charge.
  void set(std::size_t bytes) {
    if (bytes_ != 0 || bytes > Budget::free_bytes) count(bytes > Budget::free_bytes ? bytes : 0);
  }

 private:
  bool shed_others_for(std::size_t bytes);
  void count(std::size_t bytes);
  bool can_shed() const { return shed_ && (!may_shed_ || may_shed_()); }

  Budget& budget_;
  std::function<void()> shed_;
  std::function<bool()> may_shed_;
  std::size_t bytes_ = 0;
};

}  // namespace mcpkeep
