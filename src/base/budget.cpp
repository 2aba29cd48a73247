#include "base/budget.hpp"

namespace mcpkeep {

bool Charge::shed_others_for(std::size_t bytes) {
  while (budget_.used_ - bytes_ + bytes > budget_.limit_) {
    Charge* largest = nullptr;
    for (Charge* other : budget_.charges_) {
      const std::size_t to_beat = largest != nullptr ? largest->bytes_ : bytes;
      if (other != this && other->bytes_ > to_beat && other->can_shed()) largest = other;
    }
    if (largest == nullptr) return false;
    largest->set(0);
    largest->shed_();
  }
  return true;
}

void Charge::count(std::size_t bytes) {
  if (bytes_ == 0) budget_.charges_.push_back(this);
  if (bytes == 0) std::erase(budget_.charges_, this);
  budget_.used_ = budget_.used_ - bytes_ + bytes;
  bytes_ = bytes;
  if (bytes == 0 && budget_.on_released) budget_.on_released();
}

}  // namespace mcpkeep
