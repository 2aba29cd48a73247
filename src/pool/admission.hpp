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

  // Returns true if the instance may start now. Otherwise it is queued, and started later.
  bool admit(Instance& instance);
  // The instance no longer has a process, and does not wait for one.
  void release(Instance& instance);
  // A process has come up, or the limits have changed.
  void reconsider();

  // Whether the process that the instance replaces is still ending.
  bool awaits_predecessor(const Instance& instance) const;
  // Why a queued instance is still waiting, as a clause.
  std::string reason_to_wait(const Instance& instance) const;
  // The number of processes that are starting, running or stopping, and of remote connections.
  std::size_t admitted() const { return admitted_.size(); }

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
  std::list<Instance*> admitted_;
  std::list<Instance*> queue_;
  bool is_measuring_ = false;
  Timer timer_;
  Alive alive_;
};

}  // namespace mcpkeep::pool
