#include "pool/waiter.hpp"

#include <utility>

namespace mcpkeep::pool {

void Demand::withdraw() {
  if (waiting()) queue_->remove(*this);
}

DemandQueue::~DemandQueue() {
  while (!empty()) remove(*demands_.front());
}

void DemandQueue::push(Demand& demand, std::size_t bytes, std::uint64_t ticket, Demand::Done done) {
  demand.withdraw();
  demand.queue_ = this;
  demand.place_ = demands_.insert(demands_.end(), &demand);
  demand.done_ = std::move(done);
  demand.bytes_ = bytes;
  demand.ticket_ = ticket;
  bytes_ += bytes;
}

bool DemandQueue::finish_first(std::uint64_t last_ticket, const Failure* failure) {
  if (empty() || demands_.front()->ticket_ > last_ticket) return false;
  remove (*demands_.front())(failure);
  return true;
}

// Counted, as they may wait here again.
void DemandQueue::recall_all() {
  for (std::size_t count = size(); count > 0 && !empty(); --count) {
    demands_.front()->was_recalled_ = true;
    remove (*demands_.front())(nullptr);
  }
}

Demand::Done DemandQueue::remove(Demand& demand) {
  demands_.erase(demand.place_);
  bytes_ -= demand.bytes_;
  demand.queue_ = nullptr;
  return std::exchange(demand.done_, nullptr);
}

}  // namespace mcpkeep::pool
