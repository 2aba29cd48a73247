// One call of a tool, from any front end: waits for the server, finds the tool, and gets the
// answer. It finishes exactly once. Destroying it cancels it in silence. Loop thread only.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "client/call.hpp"
#include "gateway/gateway.hpp"
#include "pool/demand.hpp"

namespace mcpkeep::gateway {

using client::Outcome;

class ToolCall : Pinned {
 public:
  // Gets the tool's result, which may be its report of an error. It may run before `start` returns,
  // and may destroy the call.
  using Done = std::function<void(Outcome)>;

  explicit ToolCall(const Context& context)
      : context_(context), call_(context.clock, context.budget) {}

  // `arguments` is an object, or absent. It is copied.
  void start(Server& server, std::string_view tool, Spelling spelling, json::View arguments,
             Done done);

  // Finishes it now, if it has not finished, and tells the server.
  void cancel(std::string_view why);

  // Both are read by `start`.
  Duration default_timeout{30'000};
  std::function<void(json::View params)> on_progress;

 private:
  void await(pool::Entry::Need need);
  void resolve(pool::Entry::Need met);
  void send();
  void on_outcome(Outcome outcome);
  void on_unfinished(json::View result);
  void restore_arguments();
  void fail(Failure failure);

  const Context& context_;
  Server* server_ = nullptr;
  std::string tool_;
  Spelling spelling_ = Spelling::own;
  Done done_;
  pool::Demand demand_;
  client::Call call_;  // its params hold only the arguments until the tool has been found
  std::size_t arguments_at_ = 0;
  std::size_t arguments_size_ = 0;
  bool requeued_ = false;
  int rounds_ = 0;
};

}  // namespace mcpkeep::gateway
