// Whose calls a server may be working on. Its own requests and log messages name no call, so they
// can be delivered only while that is one owner.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>

#include "base/clock.hpp"

namespace mcpkeep::client {

using OwnerId = std::uint64_t;

class Owners {
 public:
  void on_sent(OwnerId owner) { ++counts_[owner]; }
  void on_answered(OwnerId owner);
  // A call that was given up counts on, until its late reply comes or an hour has passed: a server
  // that obeys the cancellation says nothing.
  void on_abandoned(std::int64_t id, OwnerId owner, Time now);
  void on_late_reply(std::int64_t id);

  struct Tally {
    bool any = false;
    std::optional<OwnerId> only;
  };
  Tally tally(Time now);

 private:
  struct Abandoned {
    OwnerId owner;
    Time until;
  };

  std::unordered_map<OwnerId, std::size_t> counts_;
  std::map<std::int64_t, Abandoned> abandoned_;
  Time unknown_until_ = Time::min();  // there were too many to remember
};

}  // namespace mcpkeep::client
