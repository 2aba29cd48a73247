#include "pool/waiter.hpp"

#include <utility>

namespace mcpkeep::pool {

void Waiter::withdraw() {
  if (waiting()) queue_->remove(*this);
}

WaiterQueue::~WaiterQueue() {
  while (!empty()) remove(*waiters_.front());
}

void WaiterQueue::push(Waiter& waiter, std::size_t bytes, std::uint64_t ticket, Waiter::Done done) {
  waiter.withdraw();
  waiter.queue_ = this;
  waiter.place_ = waiters_.insert(waiters_.end(), &waiter);
  waiter.done_ = std::move(done);
  waiter.bytes_ = bytes;
  waiter.ticket_ = ticket;
  bytes_ += bytes;
}

bool WaiterQueue::finish_first(std::uint64_t last_ticket, const Failure* failure) {
  if (empty() || waiters_.front()->ticket_ > last_ticket) return false;
  remove (*waiters_.front())(failure);
  return true;
}

// Counted, as they may wait here again.
void WaiterQueue::recall_all() {
  for (std::size_t count = size(); count > 0 && !empty(); --count) {
    waiters_.front()->was_recalled_ = true;
    remove (*waiters_.front())(nullptr);
  }
}

Waiter::Done WaiterQueue::remove(Waiter& waiter) {
  waiters_.erase(waiter.place_);
  bytes_ -= waiter.bytes_;
  waiter.queue_ = nullptr;
  return std::exchange(waiter.done_, nullptr);
}

}  // namespace mcpkeep::pool
