// Gives each call a process, for a server that has `replicas` or `max_concurrency`. Calls that must
// wait are served one client after another. Loop thread only.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>

#include "base/clock.hpp"
#include "base/failure.hpp"
#include "pool/binding.hpp"

namespace mcpkeep::pool {

class ServerGroup;
class CallQueue;

// One call's place, from its wait to its end.
class QueuedCall : Pinned {
 public:
  // Gets a running entry, where the guest is now seated; or a failure; or neither, if the guest
  // must be seated anew. It may destroy this or any other turn.
  using Granted = std::function<void(Instance*, const Failure*)>;

  ~QueuedCall() { leave(); }

  bool waiting() const { return granted_ != nullptr; }
  // The call has ended or is withdrawn.
  void leave();

 private:
  friend class CallQueue;

  CallQueue* call_queue_ = nullptr;
  Binding* binding_ = nullptr;
  Granted granted_;
  std::size_t bytes_ = 0;
  std::string client_;
  std::list<QueuedCall*>::iterator place_;
};

class CallQueue : Pinned {
 public:
  CallQueue(ServerGroup& group, Clock& clock);
  ~CallQueue();

  // The guest is seated at a running entry. `granted` may run before this returns.
  void await(QueuedCall& call, Binding& binding, std::size_t bytes, QueuedCall::Granted granted);
  // A process has come or gone.
  void reconsider();
  void fail_waiting(const Failure& failure);

  std::size_t waiting() const { return waiting_; }
  std::size_t waiting_bytes() const { return bytes_; }
  bool empty() const { return waiting_ == 0 && served_.empty(); }

 private:
  friend class QueuedCall;

  struct ClientQueue {
    std::list<QueuedCall*> calls;
    std::list<ClientQueue*>::iterator place;  // in the round
  };

  void dispatch();
  std::optional<Instance*> choose(const QueuedCall& call);
  void grant(QueuedCall& call, Instance* instance);
  void take_out(QueuedCall& call);

  ServerGroup& group_;
  Clock& clock_;
  std::map<std::string, ClientQueue, std::less<>> queues_;  // by client
  std::list<ClientQueue*> round_;  // whoever was served last is at the back
  std::list<QueuedCall*> served_;
  std::size_t waiting_ = 0;
  std::size_t bytes_ = 0;
  Timer timer_;
};

}  // namespace mcpkeep::pool
