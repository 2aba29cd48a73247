// The API keys that a gateway accepts now, and the open requests of each. Loop thread only. A
// keyring must outlive the HTTP server.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/gateway.hpp"
#include "http/server/handler.hpp"

namespace mcpkeep::auth {

// By the SHA-256 of each key.
using Keys = std::map<std::string, gateway::Key, std::less<>>;

// The answer to a request without a valid key.
http::Response unauthorized();

// The state shared by all clients that use one key, or by all clients if no key is needed.
class Keyholder : Pinned {
 public:
  Keyholder(gateway::Gateway& gateway, gateway::SharedKey key);

  gateway::Caller& caller() const { return caller_; }
  const gateway::SharedKey& key() const { return caller_.key(); }

  // Counts requests against the key's rate. If they would exceed it, none is counted, and the
  // result is the 429 response.
  std::optional<http::Response> spend(std::size_t requests);
  // Returns the exchange to use from now on, which the key's removal can end.
  http::Exchange& track(http::Exchange& exchange);
  void end_exchanges();

 private:
  class Tracked;

  Clock& clock_;
  std::optional<gateway::Caller> own_caller_;
  gateway::Caller& caller_;
  Time refilled_at_ = Time::min();  // when the token bucket will be full again
  std::list<Tracked*> open_;
};

class Keyring : Pinned {
 public:
  // No key is required until `set` is called. From then on, a key is always required.
  explicit Keyring(gateway::Gateway& gateway);

  // Replaces the keys. Open requests end at once if their key is gone, has new limits, or was none.
  void set(const Keys& keys);
  bool is_locked() const { return !keyless_; }

  // Null if the request needs a key and has no valid one.
  Keyholder* holder_of(const http::Request& request);
  // The caller for routes that need no key. Once there are keys, it may use no server.
  gateway::Caller& unauthenticated_caller();
  // The caller for whom servers are started in advance: the first admin key by name, or else the
  // first key.
  gateway::Caller& caller_for_warmup();

  // Called, if set, before a request's key is checked. It may call `set`.
  std::function<void()> refresh;
  // Called when a key's exchanges have ended, just before its Keyholder is destroyed.
  std::function<void(const Keyholder& holder)> on_removed;

 private:
  Keyholder* find(std::optional<std::string_view> field);
  void revoke(Keyholder& holder) const;

  gateway::Gateway& gateway_;
  std::optional<Keyholder> keyless_;
  std::optional<gateway::Caller> unauthenticated_;
  std::map<std::string, Keyholder, std::less<>> holders_;  // as in Keys
};

}  // namespace mcpkeep::auth
