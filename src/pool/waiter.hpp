// One caller's wait for a server. Destroying it withdraws it, which never touches the server.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>

#include "base/failure.hpp"
#include "base/pinned.hpp"

namespace mcpkeep::pool {

class WaiterQueue;

class Waiter : Pinned {
 public:
  // Gets null once the demand is met or recalled. It may destroy this or any other demand, or wait
  // again.
  using Done = std::function<void(const Failure* failure)>;

  Waiter() = default;
  ~Waiter() { withdraw(); }

  bool waiting() const { return queue_ != nullptr; }
  // It was not met: the server has been reconfigured or is better known, so its caller must find
  // its entry again.
  bool was_recalled() const { return was_recalled_; }
  void withdraw();

 private:
  friend class WaiterQueue;
  friend class Instance;

  WaiterQueue* queue_ = nullptr;
  std::list<Waiter*>::iterator place_;
  Done done_;
  std::size_t bytes_ = 0;
  std::uint64_t ticket_ = 0;
  bool was_recalled_ = false;
};

// First come, first served. Tickets never fall along the queue.
class WaiterQueue : Pinned {
 public:
  ~WaiterQueue();

  // `bytes` is what the caller holds in memory meanwhile.
  void push(Waiter& waiter, std::size_t bytes, std::uint64_t ticket, Waiter::Done done);

  // Finishes the first demand if its ticket is at most `last_ticket`. False if none was.
  bool finish_first(std::uint64_t last_ticket, const Failure* failure);

  void recall_all();

  bool empty() const { return waiters_.empty(); }
  std::size_t size() const { return waiters_.size(); }
  std::size_t bytes() const { return bytes_; }

 private:
  friend class Waiter;

  Waiter::Done remove(Waiter& waiter);

  std::list<Waiter*> waiters_;
  std::size_t bytes_ = 0;
};

}  // namespace mcpkeep::pool
