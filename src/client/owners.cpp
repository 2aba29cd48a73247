#include "client/owners.hpp"

namespace mcpkeep::client {
namespace {

constexpr std::chrono::hours abandoned_life{1};
constexpr std::size_t most_abandoned = 4096;

}  // namespace

void Owners::on_answered(OwnerId owner) {
  const auto found = counts_.find(owner);
  if (--found->second == 0) counts_.erase(found);
}

void Owners::on_abandoned(std::int64_t id, OwnerId owner, Time now) {
  tally(now);
  if (abandoned_.size() < most_abandoned &&
      abandoned_.emplace(id, Abandoned{owner, now + abandoned_life}).second) {
    return;
  }
  on_answered(owner);
  unknown_until_ = now + abandoned_life;
}

void Owners::on_late_reply(std::int64_t id) {
  const auto found = abandoned_.find(id);
  if (found == abandoned_.end()) return;
  on_answered(found->second.owner);
  abandoned_.erase(found);
}

Owners::Tally Owners::tally(Time now) {
  // Ids rise with time, near enough: one that is out of order only counts for longer.
  while (!abandoned_.empty() && abandoned_.begin()->second.until <= now)
    on_late_reply(abandoned_.begin()->first);
  if (now < unknown_until_) return {true};
  if (counts_.size() != 1) return {!counts_.empty()};
  return {true, counts_.begin()->first};
}

}  // namespace mcpkeep::client
