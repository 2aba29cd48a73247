// The ids of legacy sessions. With a secret, an id carries what `initialize` settled, signed, so
// that any instance with that secret can take the session up. Loop thread only.
#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "base/clock.hpp"
#include "json/view.hpp"

namespace mcpkeep::front {

class SessionIds {
 public:
  // By the calendar, which instances have in common.
  using Date = std::chrono::system_clock::time_point;

  // Whose session it is, and where. An id does not carry these: they are signed with it.
  struct Scope {
    std::string_view account;
    std::string_view endpoint;
  };

  // Without a secret, ids are random and none can be opened.
  explicit SessionIds(std::string secret) : secret_(std::move(secret)) {}

  bool are_signed() const { return !secret_.empty(); }
  // `params` are those of `initialize`.
  std::string issue(Scope scope, json::View params, Date expiry) const;
  // As much of those params as a session needs, if the id is ours, for that scope, and still good.
  std::optional<json::Text> open(std::string_view id, Scope scope, Date now) const;
  // This instance will not open it again.
  void retire(std::string_view id);

 private:
  std::string signature(std::string_view signed_part, Scope scope) const;

  std::string secret_;
  std::deque<std::string> retired_;                  // signatures, oldest first
  std::unordered_set<std::string_view> is_retired_;  // views of those
};

}  // namespace mcpkeep::front
