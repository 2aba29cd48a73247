#include "gateway/caller.hpp"

#include <utility>

#include "gateway/gateway.hpp"

namespace mcpkeep::gateway {

Link::Link(Caller& caller, Server& server)
    : Binding(caller.traits),
      caller_(caller),
      server_(server),
      is_allowed_(caller.may_use(server)) {}

pool::Instance* Link::assign(pool::ServerGroup::Purpose purpose) {
  if (!is_allowed_ || server_.group() == nullptr) return nullptr;
  return &server_.group()->place(*this, purpose);
}

Failure Link::unusable() const {
  return is_allowed_ ? server_.unusable() : not_configured(server_.name());
}

std::optional<Failure> Link::known_failure() const {
  if (!is_allowed_ || server_.group() == nullptr) return unusable();
  std::optional<Failure> failure;
  for (const pool::Instance& each : server_.group()->instances()) {
    const bool is_own = instance() != nullptr ? &each == instance()
                                              : each.profile().account == traits.profile.account;
    if (!is_own) continue;
    if (each.state() == pool::Instance::State::running) return std::nullopt;
    if (each.last_start_failed()) failure = each.last_failure();
  }
  if (!failure) return std::nullopt;
  failure->server = server_.name();
  return caller_.fit_to_see(std::move(*failure));
}

const config::Server& Link::config() const {
  return server_.config();
}

const VisibleCatalog& Link::offer() {
  const pool::Instance* const assigned = instance() != nullptr ? instance() : assign();
  return server_.catalog_for(assigned != nullptr ? assigned->catalog() : nullptr, caller_.key());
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
  if (caller_.listener != nullptr) caller_.listener->on_tools_changed();
}

Caller::Caller(Gateway& gateway, SharedKey key)
    : gateway_(gateway), key_(std::move(key)), older_(std::exchange(gateway.newest_caller_, this)) {
  if (older_ != nullptr) older_->newer_ = this;
  if (key_) traits.profile.account = key_->account;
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
    if (found == links_.end() || found->second.instance() == nullptr) continue;
    Link& link = found->second;
    link.unassign();
    pool::Instance* const instance = link.assign();
    if (instance == nullptr) {
      link.drop_subscriptions();
    } else if (instance->router().await_updates()) {
      instance->warm();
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
  traits.roots.reset();
  for (auto& [index, link] : links_) {
    if (link.instance() != nullptr) link.instance()->router().on_roots_changed(link);
  }
}

void Caller::on_log_level_changed() {
  for (auto& [index, link] : links_) {
    if (link.has_called()) link.instance()->router().on_log_level_changed();
  }
}

}  // namespace mcpkeep::gateway
