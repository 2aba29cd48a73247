#include "gateway/survey.hpp"

#include <algorithm>
#include <utility>

namespace mcpkeep::gateway {
namespace {

using Need = pool::Entry::Need;

// A caller that has just changed a server's tools expects to see that. The old list is at hand, so
// the wait for the new one is short.
constexpr Duration refresh_wait{1000};

}  // namespace

Survey::Survey(const Context& context)
    : context_(context), deadline_(context.clock, [this] { review(); }) {}

void Survey::start(const std::vector<Server*>& servers, Need need, Patience patience,
                   std::function<void()> done) {
  for (Server* server : servers) await(*server, need, patience);
  done_ = std::move(done);
  review();
}

void Survey::await(Server& server, Need need, Patience patience) {
  Wait& wait = waits_.emplace_back();
  pool::Entry* const entry = server.entry();
  if (entry == nullptr) {
    wait.failure = server.unusable();
    return;
  }
  const bool refreshing = entry->meets(Need::process) && !entry->meets(Need::current);
  entry->await(wait.demand, refreshing ? Need::current : need,
               [this, &wait, &server](const Failure* failure) {
                 if (failure != nullptr) {
                   wait.failure = *failure;
                   wait.failure->server = server.name();
                 }
                 deadline_.soon();
               });
  const Duration longest = context_.limits.list_wait_ms;
  if (patience == Patience::unlimited) {
    wait.until = Time::max();
  } else if (refreshing) {
    wait.until = context_.clock.now() + std::min(refresh_wait, longest);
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

std::vector<Server*> enabled_servers(Gateway& gateway) {
  std::vector<Server*> servers;
  for (Server& server : gateway.servers()) {
    if (!server.config().disabled) servers.push_back(&server);
  }
  return servers;
}

}  // namespace mcpkeep::gateway
