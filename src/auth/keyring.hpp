// The API keys that a gateway accepts now, and what each has under way. Loop thread only; it must
// outlive the HTTP server.
#pragma once

#include <functional>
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

// All who have one key, or all who need none.
class Keyholder : Pinned {
 public:
  Keyholder(gateway::Gateway& gateway, gateway::SharedKey key);

  gateway::Caller& caller() const { return caller_; }
  const gateway::SharedKey& key() const { return caller_.key(); }

  // Counts requests against the key's rate. If they would pass it, none counts, and this is the
  // 429.
  std::optional<http::Response> spend(std::size_t requests);
  // Stands in for the exchange from now on, so that the key's removal can end it.
  http::Exchange& track(http::Exchange& exchange);
  void end_exchanges();

 private:
  class Tracked;

  Clock& clock_;
  std::optional<gateway::Caller> own_caller_;
  gateway::Caller& caller_;
  Time rested_ = Time::min();  // when all that it has spent will have been made up for
  Tracked* newest_ = nullptr;  // the head of a list that runs through them
};

class Keyring : Pinned {
 public:
  // It asks for no key until `set` is called, and always from then on.
  explicit Keyring(gateway::Gateway& gateway);

  // Whatever is under way with another key, with other limits or with no key, ends now.
  void set(const Keys& keys);
  bool is_locked() const { return !keyless_; }

  // Null if the request needs a key and has no valid one.
  Keyholder* holder_of(const http::Request& request);
  // For routes that need no key. Once there are keys, it may use no server.
  gateway::Caller& stranger();
  // Whose processes to start ahead of demand: by name, the first admin or else the first key.
  gateway::Caller& foremost();

  // Called, if set, before a request is judged. It may call `set`.
  std::function<void()> refresh;
  // The holder's exchanges have ended, and it is about to go.
  std::function<void(const Keyholder& holder)> on_removed;

 private:
  Keyholder* find(std::optional<std::string_view> field);
  void dismiss(Keyholder& holder) const;

  gateway::Gateway& gateway_;
  std::optional<Keyholder> keyless_;
  std::optional<gateway::Caller> stranger_;
  std::map<std::string, Keyholder, std::less<>> holders_;  // as in Keys
};

}  // namespace mcpkeep::auth
