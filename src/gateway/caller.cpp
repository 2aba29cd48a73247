#include "gateway/caller.hpp"

#include <utility>

#include "gateway/gateway.hpp"

namespace mcpkeep::gateway {

Link::Link(Caller& caller, Server& server)
    : Guest(caller.visitor), caller_(caller), server_(server) {}

pool::Entry* Link::seat(pool::Family::Purpose purpose) {
  return server_.family() != nullptr ? &server_.family()->place(*this, purpose) : nullptr;
}

const Offer& Link::offer() {
  const pool::Entry* const seated = entry() != nullptr ? entry() : seat();
  return server_.offer_of(seated != nullptr ? seated->catalog() : nullptr);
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

Caller::Caller(Gateway& gateway)
    : gateway_(gateway), older_(std::exchange(gateway.newest_caller_, this)) {
  if (older_ != nullptr) older_->newer_ = this;
}

Caller::~Caller() {
  if (older_ != nullptr) older_->newer_ = newer_;
  (newer_ != nullptr ? newer_->older_ : gateway_.newest_caller_) = older_;
}

void Caller::on_reconfigured(const std::vector<Server*>& moved) {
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
