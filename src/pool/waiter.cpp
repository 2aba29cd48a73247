#include "pool/waiter.hpp"

#include <utility>

namespace mcpkeep::pool {

WaiterQueue::~WaiterQueue() {
  while (!empty()) items_.front().waiter->withdraw();
}

WaiterQueue::Position WaiterQueue::push(Item item) {
  bytes_ += item.bytes;
  return items_.insert(items_.end(), std::move(item));
}

WaiterQueue::Done WaiterQueue::remove(Position position) {
  Done done = std::move(position->done);
  bytes_ -= position->bytes;
  items_.erase(position);
  return done;
}

bool WaiterQueue::finish_first(std::uint64_t last_ticket, WaitResult result) {
  if (empty() || items_.front().ticket > last_ticket) return false;
  items_.front().waiter->withdraw()(result);
  return true;
}

void WaiterQueue::finish_all(WaitResult result) {
  for (std::size_t count = size(); count > 0; --count) finish_first(UINT64_MAX, result);
}

void Waiter::wait_in(WaiterQueue& queue, std::size_t bytes, std::uint64_t ticket,
                     WaiterQueue::Done done) {
  withdraw();
  queue_ = &queue;
  position_ = queue.push({this, bytes, ticket, std::move(done)});
}

WaiterQueue::Done Waiter::withdraw() {
  if (!waiting()) return {};
  return std::exchange(queue_, nullptr)->remove(position_);
}

}  // namespace mcpkeep::pool
