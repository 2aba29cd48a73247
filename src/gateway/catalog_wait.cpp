#include "gateway/catalog_wait.hpp"

#include <algorithm>
#include <utility>

namespace mcpkeep::gateway {
namespace {

using Need = pool::Instance::Need;

}  // namespace

CatalogWait::CatalogWait(const Context& context)
    : context_(context), deadline_(context.clock, [this] { review(); }) {}

void CatalogWait::start(Caller& caller, const std::vector<Server*>& servers, Need need,
                        Timeout patience, std::function<void()> done) {
  waits_.clear();
  for (Server* server : servers) await(waits_.emplace_back(), caller.link(*server), need, patience);
  done_ = std::move(done);
  review();
}

void CatalogWait::start(const std::vector<Server*>& servers, Need need, Timeout patience,
                        std::function<void()> done) {
  if (servers.empty()) return done();
  start(servers.front()->link().caller(), servers, need, patience, std::move(done));
}

void CatalogWait::await(Wait& wait, Link& link, Need need, Timeout patience) {
  pool::Instance* const instance = link.assign();
  if (instance == nullptr) {
    wait.failure = link.unusable();
    return;
  }
  // A caller that has just changed a server's tools expects to see that.
  const bool refreshing =
      need == Need::catalog && instance->meets(Need::process) && !instance->meets(Need::current);
  instance->await(wait.waiter, refreshing ? Need::current : need,
                  [this, &wait, &link, need, patience](const Failure* failure) {
                    if (wait.waiter.was_recalled()) await(wait, link, need, patience);
                    if (failure != nullptr) {
                      wait.failure = link.caller().fit_to_see(*failure);
                      wait.failure->server = link.server().name();
                    }
                    deadline_.soon();
                  });
  const Duration longest = context_.limits.list_wait_ms;
  if (refreshing) {
    wait.until = context_.clock.now() + std::min(pool::refresh_wait, longest);
  } else if (patience == Timeout::unlimited) {
    wait.until = Time::max();
  } else {
    wait.until = instance->wanted_since() + longest;
  }
}

void CatalogWait::review() {
  Time until = Time::min();
  for (const Wait& wait : waits_) {
    if (wait.waiter.waiting()) until = std::max(until, wait.until);
  }
  deadline_.stop();
  if (until == Time::max()) return;
  if (until > context_.clock.now()) return deadline_.start_at(until);
  for (Wait& wait : waits_) wait.waiter.withdraw();
  std::exchange(done_, nullptr)();
}

std::vector<Failure> CatalogWait::failures() const {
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
