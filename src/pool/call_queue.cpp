#include "pool/call_queue.hpp"

#include <utility>

#include "pool/server_group.hpp"

namespace mcpkeep::pool {
namespace {

// A server may well take several calls at once, so calls wait for a replica, or for a process to
// come free, only during this first part of its start.
constexpr Duration replica_wait{1000};

// Callers that cannot be told apart are one client for each key.
std::string client_of(const Binding& binding) {
  return binding.traits.is_known ? std::to_string(binding.id())
                                 : "@" + binding.traits.profile.account;
}

// A process that has left a call unanswered may be stuck in it, so it is not as free as another.
std::size_t load_of(Instance& instance) {
  if (instance.open_calls() > 0) return 1 + instance.open_calls();
  return instance.connection().owners().any ? 1 : 0;
}

}  // namespace

void QueuedCall::leave() {
  if (call_queue_ == nullptr) return;
  CallQueue& queue = *call_queue_;
  queue.take_out(*this);
  granted_ = nullptr;
  queue.reconsider();
}

CallQueue::CallQueue(ServerGroup& group, Clock& clock)
    : group_(group), clock_(clock), timer_(clock, [this] { dispatch(); }) {}

CallQueue::~CallQueue() {
  while (!round_.empty()) round_.front()->calls.front()->leave();
  while (!served_.empty()) served_.front()->leave();
}

void CallQueue::await(QueuedCall& call, Binding& binding, std::size_t bytes,
                      QueuedCall::Granted granted) {
  call.leave();
  call.call_queue_ = this;
  call.binding_ = &binding;
  call.granted_ = std::move(granted);
  call.bytes_ = bytes;
  call.client_ = client_of(binding);
  const auto [found, is_new] = queues_.try_emplace(call.client_);
  ClientQueue& queue = found->second;
  if (is_new) queue.place = round_.insert(round_.end(), &queue);
  call.place_ = queue.calls.insert(queue.calls.end(), &call);
  bytes_ += bytes;
  if (++waiting_ > 1) return timer_.soon();
  if (const auto instance = choose(call)) grant(call, *instance);
}

void CallQueue::reconsider() {
  if (waiting_ > 0) timer_.soon();
}

// Counted, so that callers who wait again cannot keep this going.
void CallQueue::fail_waiting(const Failure& failure) {
  for (std::size_t count = waiting_; count > 0 && waiting_ > 0; --count) {
    QueuedCall& call = *round_.front()->calls.front();
    take_out(call);
    std::exchange(call.granted_, nullptr)(nullptr, &failure);
  }
}

// From the front again after each grant, whose callback may have changed any line.
void CallQueue::dispatch() {
  for (auto queue = round_.begin(); queue != round_.end();) {
    QueuedCall& call = *(*queue)->calls.front();
    const auto instance = choose(call);
    if (!instance) {
      ++queue;
      continue;
    }
    round_.splice(round_.end(), round_, queue);
    grant(call, *instance);
    queue = round_.begin();
  }
}

// Nothing, if the call is to go on waiting.
std::optional<Instance*> CallQueue::choose(const QueuedCall& call) {
  const Binding& binding = *call.binding_;
  Instance* const home = binding.instance();
  if (home == nullptr || &home->group() != &group_) return nullptr;
  const config::Server& server = group_.server();
  const bool may_move = server.replicas > 1 && !binding.is_bound();

  Instance* freest = nullptr;
  std::size_t running = 0;
  std::size_t coming = 0;
  Time until = Time::min();
  // Ties go to the oldest, so that the others can fall idle. So do those that a reload has made
  // too many.
  for (Instance& instance : group_.instances_) {
    if (&instance != home && !(may_move && group_.can_serve(instance, binding))) continue;
    if (instance.meets(Instance::Need::process)) {
      if (++running > server.replicas) continue;
      if (freest == nullptr || load_of(instance) < load_of(*freest)) freest = &instance;
    } else if (instance.is_coming()) {
      ++coming;
      until = std::max(until, instance.wanted_since() + replica_wait);
    }
  }
  if (freest == nullptr || load_of(*freest) == 0) return freest;

  while (may_move && coming < waiting_ && group_.add_replica(*freest, binding)) {
    ++coming;
    until = clock_.now() + replica_wait;
  }
  const bool is_full =
      server.max_concurrency != 0 && freest->open_calls() >= server.max_concurrency;
  if (is_full) return std::nullopt;
  const bool has_room = server.max_concurrency != 0 && freest->open_calls() > 0;
  if (has_room || clock_.now() >= until) return freest;
  if (!timer_.running()) timer_.start_at(until);
  return std::nullopt;
}

void CallQueue::grant(QueuedCall& call, Instance* instance) {
  take_out(call);
  if (instance != nullptr) {
    call.call_queue_ = this;
    call.place_ = served_.insert(served_.end(), &call);
    group_.bind(*call.binding_, *instance);
  }
  std::exchange(call.granted_, nullptr)(instance, nullptr);
}

void CallQueue::take_out(QueuedCall& call) {
  call.call_queue_ = nullptr;
  if (!call.waiting()) {
    served_.erase(call.place_);
    return;
  }
  --waiting_;
  bytes_ -= call.bytes_;
  const auto queue = queues_.find(call.client_);
  queue->second.calls.erase(call.place_);
  if (!queue->second.calls.empty()) return;
  round_.erase(queue->second.place);
  queues_.erase(queue);
}

}  // namespace mcpkeep::pool
