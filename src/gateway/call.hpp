// One request to a server, from any front end: finds the caller a process, waits for it, finds the
// tool, and gets the answer. It finishes exactly once. Destroying it cancels it in silence. Loop
// thread only.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "client/call.hpp"
#include "gateway/gateway.hpp"
#include "gateway/inputs.hpp"
#include "pool/waiter.hpp"

namespace mcpkeep::gateway {

using client::Outcome;

// The views need only last until `start` returns.
struct Request {
  std::string_view method = "tools/call";
  std::optional<std::string_view> name;  // of the tool, or else simply the new "name" of the params
  Spelling spelling = Spelling::own;
  json::View arguments;  // if present, replaces that of the params
  json::View params;     // as the caller wrote them
  // Where no tool is withheld, one that is not listed is left for the server to refuse.
  bool passes_unlisted = false;
  // A list, which leaves no state and so needs no process of the caller's own.
  bool only_looks = false;
  // The caller is modern, and itself continues a call that needs input.
  bool takes_input_required = false;
};

class Call : Pinned {
 public:
  // Gets the result, which may be a tool's report of an error. It may run before `start` returns,
  // and may destroy the call.
  using Done = std::function<void(Outcome)>;

  explicit Call(const Context& context) : context_(context), call_(context.clock, context.budget) {}
  ~Call();

  // The link's caller must outlive the call.
  void start(Link& link, const Request& request, Done done);
  // Finishes it now, if it has not finished, and tells the server.
  void cancel(std::string_view why);

  // These are read by `start`.
  Duration default_timeout{30'000};
  std::function<void(json::View params)> on_progress;
  pool::Channel* channel = nullptr;  // for what the server says during the call
  // Trace context from the transport, as JSON members. The params' own `_meta` wins.
  std::string trace;
  // Sees the params of a tool that mirrors headers, and may refuse them.
  std::function<std::optional<Failure>(const mcp::Tool& tool, json::View params)> vet;

  // Once it has been sent: the catalog of the process, and whether the tool's output needs
  // wrapping.
  const pool::SharedCatalog& catalog() const { return catalog_; }
  bool needs_wrapping() const { return needs_wrapping_; }

 private:
  std::optional<Failure> take(const Request& request);
  void assign();
  void ask_roots();
  void await(pool::Instance::Need need);
  void resolve(pool::Instance::Need met);
  void look_again();
  void join_queue();
  void on_dequeued(pool::Instance* instance);
  void free_place();
  void start_wait_timeout();
  Failure kept_waiting() const;
  void on_wait_timeout();
  void send();
  void on_outcome(Outcome outcome);
  void on_unfinished(json::View result);
  void resume(std::string_view members);
  void fail(Failure failure);
  void finish(Outcome outcome);
  void leave();
  bool is_tool_call() const { return std::string_view(method_) == "tools/call"; }

  const Context& context_;
  Link* link_ = nullptr;
  std::optional<std::list<pool::Channel*>::iterator> listed_;  // in the link's calls
  pool::Instance* instance_ = nullptr;
  pool::SharedCatalog catalog_;
  std::string method_;
  std::optional<std::string> name_;
  Spelling spelling_ = Spelling::own;
  bool passes_unlisted_ = false;
  bool only_looks_ = false;
  bool takes_input_required_ = false;
  bool continues_ = false;  // the caller has sent a requestState or inputResponses
  bool needs_wrapping_ = false;
  bool requeued_ = false;
  int rounds_ = 0;
  Record record_;
  Done done_;
  pool::Waiter waiter_;
  pool::QueuedCall queued_;
  std::optional<Time> queued_since_;     // for its turn
  std::unique_ptr<Timer> wait_timeout_;  // for room in the pool, and for its turn
  std::unique_ptr<Timer> relist_timeout_;
  std::unique_ptr<Inputs> inputs_;
  // Until the name is known its params are just members, each after a comma.
  client::Call call_;
  std::size_t members_at_ = 0;
  std::size_t members_size_ = 0;
  std::size_t given_size_ = 0;  // as the caller wrote them, which is what the limits count
};

}  // namespace mcpkeep::gateway
