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

class Family;
class Turns;

// One call's place, from its wait to its end.
class Turn : Pinned {
 public:
  // Gets a running entry, where the guest is now seated; or a failure; or neither, if the guest
  // must be seated anew. It may destroy this or any other turn.
  using Granted = std::function<void(Entry*, const Failure*)>;

  ~Turn() { leave(); }

  bool waiting() const { return granted_ != nullptr; }
  // The call has ended or is withdrawn.
  void leave();

 private:
  friend class Turns;

  Turns* turns_ = nullptr;
  Guest* guest_ = nullptr;
  Granted granted_;
  std::size_t bytes_ = 0;
  std::string client_;
  std::list<Turn*>::iterator place_;
};

class Turns : Pinned {
 public:
  Turns(Family& family, Clock& clock);
  ~Turns();

  // The guest is seated at a running entry. `granted` may run before this returns.
  void await(Turn& turn, Guest& guest, std::size_t bytes, Turn::Granted granted);
  // A process has come or gone.
  void reconsider();
  void fail_waiting(const Failure& failure);

  std::size_t waiting() const { return waiting_; }
  std::size_t waiting_bytes() const { return bytes_; }
  bool empty() const { return waiting_ == 0 && served_.empty(); }

 private:
  friend class Turn;

  struct Line {
    std::list<Turn*> turns;
    std::list<Line*>::iterator place;  // in the round
  };

  void dispatch();
  std::optional<Entry*> choose(const Turn& turn);
  void grant(Turn& turn, Entry* entry);
  void take_out(Turn& turn);

  Family& family_;
  Clock& clock_;
  std::map<std::string, Line, std::less<>> lines_;  // by client
  std::list<Line*> round_;                          // whoever was served last is at the back
  std::list<Turn*> served_;
  std::size_t waiting_ = 0;
  std::size_t bytes_ = 0;
  Timer timer_;
};

}  // namespace mcpkeep::pool
