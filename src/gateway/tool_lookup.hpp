// Finds a tool in the list of a running process. Not every server announces a new tool, so a
// process that does not list the tool is asked for its list once more. Loop thread only.
#pragma once

#include <string>

#include "gateway/binding.hpp"

namespace mcpkeep::gateway {

class ToolLookup : Pinned {
 public:
  // Gets the tool, or why it cannot be had. It gets null if the caller must wait for a process
  // anew. It may run before `start` returns, and may destroy the lookup.
  using Done = Once<Result<const VisibleTool*, Failure>>;

  ToolLookup(Clock& clock, Binding& binding, std::string name, Spelling spelling)
      : binding_(binding),
        name_(std::move(name)),
        spelling_(spelling),
        relist_timeout_(clock, [this] { finish_with_present_list(); }) {}

  // `bytes` is what the caller holds in memory while it waits.
  void start(pool::Instance& instance, std::size_t bytes, Done done);

 private:
  void finish_with_present_list();

  Binding& binding_;
  std::string name_;
  Spelling spelling_;
  pool::Instance* instance_ = nullptr;
  Done done_;
  pool::Waiter waiter_;
  Timer relist_timeout_;
};

}  // namespace mcpkeep::gateway
