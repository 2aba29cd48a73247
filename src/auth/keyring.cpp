#include "auth/keyring.hpp"

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/text.hpp"

namespace mcpkeep::auth {

// The body is llama.cpp's.
http::Response unauthorized() {
  http::Response response{
      401, R"({"error":{"message":"Invalid API Key","type":"authentication_error","code":401}})"};
  response.fields = "WWW-Authenticate: Bearer realm=\"mcpkeep\"\r\n";
  return response;
}

// Wraps an exchange so that it can be ended when its key is removed. The wrapped exchange owns this
// object, and destroys it with the response.
class Keyholder::Tracked final : public http::Exchange, public http::Pending, Pinned {
 public:
  Tracked(Keyholder& holder, http::Exchange& exchange)
      : holder_(holder),
        exchange_(exchange),
        entry_(holder.open_.insert(holder.open_.end(), this)) {}
  ~Tracked() override { holder_.open_.erase(entry_); }

  void abort() { is_streaming_ ? end_stream() : respond(unauthorized()); }

 private:
  void keep(std::unique_ptr<http::Pending> pending) override { pending_ = std::move(pending); }
  void respond(http::Response response) override { exchange_.respond(std::move(response)); }
  void begin_stream(const http::Response& head) override {
    is_streaming_ = true;
    exchange_.begin_stream(head);
  }
  void send(std::string piece) override { exchange_.send(std::move(piece)); }
  std::size_t unsent() const override { return exchange_.unsent(); }
  void end_stream() override { exchange_.end_stream(); }

  void on_end_of_input() override {
    if (pending_) pending_->on_end_of_input();
  }
  void on_shutdown() override {
    if (pending_) pending_->on_shutdown();
  }

  Keyholder& holder_;
  http::Exchange& exchange_;
  std::list<Tracked*>::iterator entry_;
  bool is_streaming_ = false;
  std::unique_ptr<http::Pending> pending_;
};

Keyholder::Keyholder(gateway::Gateway& gateway, gateway::SharedKey key)
    : clock_(gateway.context().clock),
      caller_(key ? own_caller_.emplace(gateway, std::move(key)) : gateway.plain_caller()) {}

// A token bucket that holds one period's requests and refills evenly.
std::optional<http::Response> Keyholder::spend(std::size_t requests) {
  if (!key() || !key()->rate || requests == 0) return std::nullopt;
  const gateway::Rate& rate = *key()->rate;
  const Time::duration period = rate.period;
  const auto refuse = [&](Time::duration wait, std::string_view advice) {
    http::Response response = http::error_response(
        429,
        fmt::format("The key {} is limited to {}. {}", quote(key()->name), rate.text(), advice));
    response.fields =
        fmt::format("Retry-After: {}\r\n", std::chrono::ceil<std::chrono::seconds>(wait).count());
    return response;
  };
  if (requests > rate.count) return refuse(period, "The batch has more requests than that.");
  const Time now = clock_.now();
  const Time refilled_at =
      std::max(refilled_at_, now) + period / rate.count * static_cast<std::int64_t>(requests);
  if (refilled_at > now + period)
    return refuse(refilled_at - (now + period), "Nothing was carried out.");
  refilled_at_ = refilled_at;
  return std::nullopt;
}

http::Exchange& Keyholder::track(http::Exchange& exchange) {
  auto tracked = std::make_unique<Tracked>(*this, exchange);
  http::Exchange& stand_in = *tracked;
  exchange.keep(std::move(tracked));
  return stand_in;
}

void Keyholder::end_exchanges() {
  while (!open_.empty()) open_.back()->abort();
}

Keyring::Keyring(gateway::Gateway& gateway) : gateway_(gateway) {
  keyless_.emplace(gateway, nullptr);
}

void Keyring::set(const Keys& keys) {
  if (keyless_) {
    revoke(*keyless_);
    keyless_.reset();
    unauthenticated_.emplace(gateway_, std::make_shared<gateway::Key>(
                                           gateway::Key{.servers = std::vector<std::string>()}));
  }
  for (auto at = holders_.begin(); at != holders_.end();) {
    const auto found = keys.find(at->first);
    const bool stays = found != keys.end() && found->second == *at->second.key();
    if (!stays) revoke(at->second);
    at = stays ? std::next(at) : holders_.erase(at);
  }
  for (const auto& [digest, key] : keys)
    holders_.try_emplace(digest, gateway_, std::make_shared<gateway::Key>(key));
}

void Keyring::revoke(Keyholder& holder) const {
  holder.end_exchanges();
  if (on_removed) on_removed(holder);
}

Keyholder* Keyring::holder_of(const http::Request& request) {
  if (keyless_) return &*keyless_;
  Keyholder* const holder = find(request.field("authorization"));
  return holder != nullptr ? holder : find(request.field("x-api-key"));
}

// Only digests are compared, so the time that it takes tells nothing of a key.
Keyholder* Keyring::find(std::optional<std::string_view> field) {
  if (!field) return nullptr;
  constexpr std::string_view scheme = "Bearer ";
  if (equals_ignoring_case(field->substr(0, scheme.size()), scheme))
    field->remove_prefix(scheme.size());
  const auto found = holders_.find(sha256(trimmed(*field)));
  return found != holders_.end() ? &found->second : nullptr;
}

gateway::Caller& Keyring::unauthenticated_caller() {
  return keyless_ ? keyless_->caller() : *unauthenticated_;
}

gateway::Caller& Keyring::caller_for_warmup() {
  const auto first = std::ranges::min_element(holders_, {}, [](const auto& entry) {
    return std::pair(!entry.second.key()->is_admin, std::string_view(entry.second.key()->name));
  });
  return first != holders_.end() ? first->second.caller() : unauthenticated_caller();
}

}  // namespace mcpkeep::auth
