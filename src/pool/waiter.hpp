// A caller's wait for a server, and the queue that it waits in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>

#include "base/failure.hpp"
#include "base/once.hpp"
#include "base/pinned.hpp"

namespace mcpkeep::pool {

// How a wait has ended. If neither member is set, the need is met.
struct WaitResult {
  const Failure* failure = nullptr;  // valid during the callback only
  // The server has been reconfigured, or more is known about it, so the caller may now belong to
  // another instance. It must be assigned again.
  bool is_recalled = false;
};

class Waiter;

// Waiters are served in the order of their arrival. Their tickets never decrease along the queue.
class WaiterQueue : Pinned {
 public:
  // It may destroy its own waiter or any other, or wait again.
  using Done = Once<WaitResult>;

  struct Item {
    Waiter* waiter;
    std::size_t bytes;  // what the caller holds in memory while it waits
    std::uint64_t ticket;
    Done done;
  };
  using Position = std::list<Item>::iterator;

  ~WaiterQueue();

  Position push(Item item);
  // Returns the callback, which has not been called.
  Done remove(Position position);

  // Finishes the first waiter if its ticket is at most `last_ticket`, and returns whether it did.
  bool finish_first(std::uint64_t last_ticket, WaitResult result);
  // Finishes those that are in the queue now, and not those that join it meanwhile.
  void finish_all(WaitResult result);

  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size(); }
  std::size_t bytes() const { return bytes_; }

 private:
  std::list<Item> items_;
  std::size_t bytes_ = 0;
};

// Destroying a waiter withdraws it, which has no effect on the server.
class Waiter : Pinned {
 public:
  ~Waiter() { withdraw(); }

  void wait_in(WaiterQueue& queue, std::size_t bytes, std::uint64_t ticket, WaiterQueue::Done done);
  bool waiting() const { return queue_ != nullptr; }
  // Leaves the queue. Returns the callback, which has not been called.
  WaiterQueue::Done withdraw();

 private:
  WaiterQueue* queue_ = nullptr;
  WaiterQueue::Position position_;
};

}  // namespace mcpkeep::pool
