// Restarts or stops all processes of some families at a user's word, and waits until that has
// happened. Their open calls fail. Loop thread only.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "pool/pool.hpp"

namespace mcpkeep::gateway {

class ServerControl : Pinned {
 public:
  // Gets how many processes there were to stop or to start, and why one did not start. It is called
  // from the loop, and may destroy this.
  using Done = std::function<void(std::size_t count, const std::optional<Failure>& failure)>;

  ServerControl(pool::Pool& pool, Clock& clock)
      : pool_(pool), timer_(clock, [this] { review(); }) {}

  // It also ends a back-off. If there is neither that nor a process, one is started.
  void restart(const std::vector<pool::ServerGroup*>& groups, Done done);
  void stop(const std::vector<pool::ServerGroup*>& groups, Done done);

 private:
  void await_start(pool::Instance& instance, pool::Waiter& waiter);
  void halt(pool::Instance& instance);
  void review();

  pool::Pool& pool_;
  Done done_;
  std::size_t count_ = 0;
  std::optional<Failure> failure_;
  std::deque<pool::Waiter> starts_;
  std::vector<int> ending_;  // process ids
  Timer timer_;
};

}  // namespace mcpkeep::gateway
