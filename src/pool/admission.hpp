// Decides when a process may start: within max_processes and memory_budget_mb, and not while the
// one that it replaces is ending. It makes room by stopping idle servers, the least recently used
// first. Loop thread only.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "base/alive.hpp"
#include "pool/services.hpp"

namespace mcpkeep::pool {

class Admission : Pinned {
 public:
  Admission(const Context& context, const Services& services);

  // True if the entry may start now. Otherwise it is queued, and told when it may.
  bool admit(Instance& instance);
  // The entry has no process any more, and waits for none.
  void release(Instance& instance);
  // A process has come up, or the limits have changed.
  void reconsider();

  // Whether the process that the entry replaces is still ending.
  bool awaits_predecessor(const Instance& instance) const;
  // Why an entry that is queued is still waiting, as a clause.
  std::string hindrance(const Instance& instance) const;
  // Processes that are starting, running or stopping, and connections to remote servers.
  std::size_t occupants() const { return occupants_.size(); }

 private:
  struct Use {
    std::size_t processes = 0;
    std::size_t bytes = 0;
  };
  enum class Counting { all, staying };

  void stop_unused_namesakes(const Instance& instance);
  bool has_budget() const;
  Use use(Counting counting) const;
  Use use_with(const Instance& instance, Counting counting) const;
  bool fits(Use use) const;
  bool stop_one();
  void measure();
  void review();

  const Context& context_;
  const Services& services_;
  std::list<Instance*> occupants_;
  std::list<Instance*> queue_;
  bool is_measuring_ = false;
  Timer timer_;
  Alive alive_;
};

}  // namespace mcpkeep::pool
