#include "gateway/server_control.hpp"

#include <algorithm>

namespace mcpkeep::gateway {

void ServerControl::restart(const std::vector<pool::ServerGroup*>& groups, Done done) {
  done_ = std::move(done);
  std::vector<pool::Instance*> instances;
  pool::ServerGroup* first = nullptr;
  for (pool::ServerGroup* group : groups) {
    if (first == nullptr && !group->is_retired()) first = group;
    for (pool::Instance& instance : group->instances()) {
      if (group->is_retired()) {
        halt(instance);
      } else if (instance.state_name() != "stopped") {
        instances.push_back(&instance);
      }
    }
  }
  if (instances.empty() && first != nullptr) instances.push_back(&first->first_instance());
  count_ = instances.size();
  for (pool::Instance* instance : instances) {
    instance->restart();
    await_start(*instance, starts_.emplace_back());
  }
  timer_.soon();
}

void ServerControl::await_start(pool::Instance& instance, pool::Waiter& waiter) {
  instance.await(waiter, pool::Instance::Need::process,
                 [this, &instance, &waiter](const Failure* failure) {
                   if (waiter.was_recalled() && !instance.group().is_retired())
                     return await_start(instance, waiter);
                   if (failure != nullptr && !failure_) failure_ = *failure;
                   timer_.soon();
                 });
}

void ServerControl::stop(const std::vector<pool::ServerGroup*>& groups, Done done) {
  done_ = std::move(done);
  for (pool::ServerGroup* group : groups) {
    for (pool::Instance& instance : group->instances()) halt(instance);
  }
  timer_.soon();
}

void ServerControl::halt(pool::Instance& instance) {
  if (instance.state() == pool::Instance::State::starting ||
      instance.state() == pool::Instance::State::running)
    ++count_;
  if (const auto pid = instance.pid()) ending_.push_back(*pid);
  instance.halt();
}

void ServerControl::review() {
  constexpr Duration interval{20};
  if (std::ranges::any_of(starts_, &pool::Waiter::waiting)) return;
  for (const pool::ServerGroup* group :
       ending_.empty() ? std::vector<pool::ServerGroup*>() : pool_.groups()) {
    for (const pool::Instance& instance : group->instances()) {
      if (std::ranges::count(ending_, instance.pid().value_or(0)) > 0)
        return timer_.start(interval);
    }
  }
  std::exchange(done_, nullptr)(count_, std::optional(failure_));
}

}  // namespace mcpkeep::gateway
