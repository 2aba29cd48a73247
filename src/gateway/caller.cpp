#include "gateway/caller.hpp"

#include <utility>

#include "gateway/gateway.hpp"

namespace mcpkeep::gateway {

Link::Link(Caller& caller, Server& server)
    : Guest(caller.visitor),
      caller_(caller),
      server_(server),
      is_allowed_(caller.may_use(server)) {}

pool::Entry* Link::seat(pool::Family::Purpose purpose) {
  if (!is_allowed_ || server_.family() == nullptr) return nullptr;
  return &server_.family()->place(*this, purpose);
}

Failure Link::unusable() const {
  return is_allowed_ ? server_.unusable() : not_configured(server_.name());
}

std::optional<Failure> Link::known_failure() const {
  if (!is_allowed_ || server_.family() == nullptr) return unusable();
  std::optional<Failure> failure;
  for (const pool::Entry& each : server_.family()->entries()) {
    const bool is_own =
        entry() != nullptr ? &each == entry() : each.profile().account == visitor.profile.account;
    if (!is_own) continue;
    if (each.state() == pool::Entry::State::running) return std::nullopt;
    if (each.last_start_failed()) failure = each.last_failure();
  }
  if (!failure) return std::nullopt;
  failure->server = server_.name();
  return caller_.fit_to_see(std::move(*failure));
}

const config::Server& Link::config() const {
  return server_.config();
}

const Offer& Link::offer() {
  const pool::Entry* const seated = entry() != nullptr ? entry() : seat();
  return server_.offer_of(seated != nullptr ? seated->catalog() : nullptr, caller_.key());
}

bool Link::notify(std::string_view method, json::View params) {
  if (method != "notifications/resources/updated") {
    for (pool::Channel* call : calls) {
      if (call->notify(method, params)) return true;
    }
  }
  return caller_.listener != nullptr && caller_.listener->notify(method, params);
}

std::unique_ptr<pool::Asking> Link::ask(std::string_view method, json::View params,
                                        pool::Answered answered) {
  for (pool::Channel* call : calls) {
    if (auto asking = call->ask(method, params, answered)) return asking;
  }
  return caller_.listener != nullptr ? caller_.listener->ask(method, params, std::move(answered))
                                     : nullptr;
}

void Link::on_catalog() {
  if (caller_.listener != nullptr) caller_.listener->on_offer_changed();
}

Caller::Caller(Gateway& gateway, SharedKey key)
    : gateway_(gateway), key_(std::move(key)), older_(std::exchange(gateway.newest_caller_, this)) {
  if (older_ != nullptr) older_->newer_ = this;
  if (key_) visitor.profile.account = key_->account;
}

Caller::~Caller() {
  if (older_ != nullptr) older_->newer_ = newer_;
  (newer_ != nullptr ? newer_->older_ : gateway_.newest_caller_) = older_;
}

const std::string& Caller::key_name() const {
  static const std::string none;
  return key_ ? key_->name : none;
}

bool Caller::may_use(const Server& server) const {
  return !key_ || key_->may_use(server.name());
}

Failure Caller::fit_to_see(Failure failure) const {
  if (is_admin()) return failure;
  failure.stderr_tail.clear();
  failure.stdout_tail.clear();
  failure.stray_lines = 0;
  return failure;
}

void Caller::on_reconfigured(std::vector<Server*> moved) {
  std::erase_if(moved, [this](const Server* server) { return !may_use(*server); });
  for (const Server* server : moved) {
    const auto found = links_.find(server->index());
    if (found == links_.end() || found->second.entry() == nullptr) continue;
    Link& link = found->second;
    link.unseat();
    pool::Entry* const entry = link.seat();
    if (entry == nullptr) {
      link.drop_subscriptions();
    } else if (entry->guests().await_updates()) {
      entry->warm();
    }
  }
  if (listener != nullptr) listener->on_reconfigured(moved);
}

Link& Caller::link(Server& server) {
  // That one has a link to every server, and each server knows it.
  return this == &gateway_.plain_caller() ? server.link() : find_or_add(server);
}

Link& Caller::find_or_add(Server& server) {
  return links_.try_emplace(server.index(), *this, server).first->second;
}

void Caller::on_roots_changed() {
  visitor.roots.reset();
  for (auto& [index, link] : links_) {
    if (link.entry() != nullptr) link.entry()->guests().on_roots_changed(link);
  }
}

void Caller::on_log_level_changed() {
  for (auto& [index, link] : links_) {
    if (link.has_called()) link.entry()->guests().on_log_level_changed();
  }
}

}  // namespace mcpkeep::gateway
