#include "gateway/catalog_wait.hpp"

#include <algorithm>
#include <utility>

namespace mcpkeep::gateway {
namespace {

using Need = pool::Entry::Need;

}  // namespace

Survey::Survey(const Context& context)
    : context_(context), deadline_(context.clock, [this] { review(); }) {}

void Survey::start(Caller& caller, const std::vector<Server*>& servers, Need need,
                   Patience patience, std::function<void()> done) {
  waits_.clear();
  for (Server* server : servers) await(waits_.emplace_back(), caller.link(*server), need, patience);
  done_ = std::move(done);
  review();
}

void Survey::start(const std::vector<Server*>& servers, Need need, Patience patience,
                   std::function<void()> done) {
  if (servers.empty()) return done();
  start(servers.front()->link().caller(), servers, need, patience, std::move(done));
}

void Survey::await(Wait& wait, Link& link, Need need, Patience patience) {
  pool::Entry* const entry = link.seat();
  if (entry == nullptr) {
    wait.failure = link.unusable();
    return;
  }
  // A caller that has just changed a server's tools expects to see that.
  const bool refreshing =
      need == Need::catalog && entry->meets(Need::process) && !entry->meets(Need::current);
  entry->await(wait.demand, refreshing ? Need::current : need,
               [this, &wait, &link, need, patience](const Failure* failure) {
                 if (wait.demand.was_recalled()) await(wait, link, need, patience);
                 if (failure != nullptr) {
                   wait.failure = link.caller().fit_to_see(*failure);
                   wait.failure->server = link.server().name();
                 }
                 deadline_.soon();
               });
  const Duration longest = context_.limits.list_wait_ms;
  if (refreshing) {
    wait.until = context_.clock.now() + std::min(pool::refresh_wait, longest);
  } else if (patience == Patience::unlimited) {
    wait.until = Time::max();
  } else {
    wait.until = entry->wanted_since() + longest;
  }
}

void Survey::review() {
  Time until = Time::min();
  for (const Wait& wait : waits_) {
    if (wait.demand.waiting()) until = std::max(until, wait.until);
  }
  deadline_.stop();
  if (until == Time::max()) return;
  if (until > context_.clock.now()) return deadline_.start_at(until);
  for (Wait& wait : waits_) wait.demand.withdraw();
  std::exchange(done_, nullptr)();
}

std::vector<Failure> Survey::failures() const {
  std::vector<Failure> failures;
  for (const Wait& wait : waits_) {
    if (wait.failure) failures.push_back(*wait.failure);
  }
  return failures;
}

std::vector<Server*> enabled_servers(Gateway& gateway, const Caller& caller) {
  std::vector<Server*> servers;
  for (Server& server : gateway.servers()) {
    if (!server.config().disabled && caller.may_use(server)) servers.push_back(&server);
  }
  return servers;
}

}  // namespace mcpkeep::gateway
