// The ids of legacy sessions. With a secret, an id carries the result of `initialize` and a
// signature, so that any mcpkeep with that secret can continue the session. Loop thread only.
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
  // Wall-clock time, which separate machines have in common.
  using Date = std::chrono::system_clock::time_point;

  // The key and the endpoint of a session. An id does not carry them, but its signature covers
  // them.
  struct Scope {
    std::string_view account;
    std::string_view endpoint;
  };

  // Without a secret, ids are random and none can be opened.
  explicit SessionIds(std::string secret) : secret_(std::move(secret)) {}

  bool are_signed() const { return !secret_.empty(); }
  // `params` are those of `initialize`.
  std::string issue(Scope scope, json::View params, Date expiry) const;
  // The part of those params that a session needs, if the id is ours, is for that scope, and has
  // not expired.
  std::optional<json::Text> open(std::string_view id, Scope scope, Date now) const;
  // This process will not open the id again.
  void retire(std::string_view id);

 private:
  std::string signature(std::string_view signed_part, Scope scope) const;

  std::string secret_;
  std::deque<std::string> retired_;                  // signatures, oldest first
  std::unordered_set<std::string_view> is_retired_;  // views of those
};

}  // namespace mcpkeep::front
