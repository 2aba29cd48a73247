#include "gateway/tool_call.hpp"

#include <utility>

#include "base/text.hpp"
#include "json/write.hpp"

namespace mcpkeep::gateway {
namespace {

using Need = pool::Entry::Need;

// Room for the name and the envelope, so that large arguments are never copied to make it.
constexpr std::size_t envelope_bytes = 1024;
// How often a modern server may hand a call back to be continued.
constexpr int max_rounds = 10;

}  // namespace

void ToolCall::start(Server& server, std::string_view tool, Spelling spelling, json::View arguments,
                     Done done) {
  server_ = &server;
  tool_ = tool;
  spelling_ = spelling;
  done_ = std::move(done);
  if (server.entry() == nullptr) return fail(server.unusable());
  if (spelling == Spelling::own && !server.config().tools.permits(tool)) {
    return fail(
        {FailureKind::unknown_tool,
         fmt::format("offers no tool {}: allow_tools or deny_tools hides it", quote(tool))});
  }

  if (!arguments) arguments = json::View::trusted("{}");
  const std::size_t size = arguments.text().size();
  if (auto refusal = server.entry()->refusal(size)) return fail(std::move(*refusal));
  if (!call_.charge.grow_to(size)) {
    return fail({FailureKind::limit_exceeded,
                 fmt::format("cannot be sent {} bytes now: all buffers together may hold {} "
                             "(max_buffer_bytes)",
                             size, context_.budget.limit())});
  }
  client::Request& request = call_.request;
  request.method = "tools/call";
  request.timeout = server.config().timeout.value_or(default_timeout);
  if (request.timeout == Duration::zero()) request.timeout.reset();
  request.on_progress = std::move(on_progress);
  request.params.clear();
  request.params.reserve(size + (size > envelope_bytes ? envelope_bytes : 128));
  json::append_compact(request.params, arguments);
  arguments_size_ = request.params.size();
  await(Need::process);
}

void ToolCall::cancel(std::string_view why) {
  if (!done_) return;
  Failure failure{FailureKind::cancelled, fmt::format("was not waited for: {}", why)};
  if (call_.open()) return call_.cancel(std::move(failure));
  fail(std::move(failure));
}

void ToolCall::await(Need need) {
  if (server_->entry()->meets(need)) return resolve(need);
  server_->entry()->await(
      demand_, need,
      [this, need](const Failure* failure) { failure != nullptr ? fail(*failure) : resolve(need); },
      arguments_size_);
}

// Only the running server's list counts: a cached one may be out of date either way.
void ToolCall::resolve(Need met) {
  const Offered* const offered = server_->find(tool_, spelling_);
  if (offered == nullptr) {
    if (met != Need::current) return await(Need::current);
    return fail(server_->unknown_tool(tool_, spelling_));
  }
  std::string head = R"({"name":)";
  json::append_string(head, offered->tool->name);
  head += R"(,"arguments":)";
  arguments_at_ = head.size();
  call_.request.params.insert(0, head) += '}';
  send();
}

void ToolCall::send() {
  server_->entry()->connection().start(call_,
                                       [this](Outcome outcome) { on_outcome(std::move(outcome)); });
}

void ToolCall::on_outcome(Outcome outcome) {
  if (outcome) {
    const pool::SharedCatalog& catalog = server_->entry()->catalog();
    if (catalog && catalog->greeting.era == mcp::Era::modern) {
      const json::View type = (*outcome)["resultType"];
      if (type.has_value() && !type.equals("complete")) return on_unfinished(*outcome);
    }
    return std::exchange(done_, nullptr)(std::move(outcome));
  }
  // The server was already dead, and has seen nothing of this call. A new one may have it.
  const Failure& failure = outcome.error();
  if (failure.kind == FailureKind::exited && !failure.may_have_run && rounds_ == 0 &&
      !call_.request.params.empty() && !std::exchange(requeued_, true)) {
    restore_arguments();
    return await(Need::process);
  }
  fail(std::move(outcome.error()));
}

void ToolCall::on_unfinished(json::View result) {
  const auto [type, requests, state] =
      json::pick(result, {"resultType", "inputRequests", "requestState"}).values;
  ++rounds_;
  if (!type.equals("input_required")) {
    return fail(
        {FailureKind::bad_reply, "sent an unknown resultType " + shortened(type.text(), 80)});
  }
  std::string asked;
  for (const json::Member& request : requests.members()) {
    asked.append(asked.empty() ? "" : ", ").append(request.value["method"].string());
  }
  if (!asked.empty() || !state.is_string()) {
    return fail({FailureKind::needs_input,
                 "needs input that this caller cannot give: " +
                     shortened(asked.empty() ? "it does not say what" : asked, 200)});
  }
  if (rounds_ == max_rounds || call_.request.params.empty()) {
    return fail({FailureKind::needs_input,
                 fmt::format("had not finished the call after {}", counted(rounds_, "round"))});
  }
  std::string& params = call_.request.params;
  params.resize(arguments_at_ + arguments_size_);
  params.append(R"(,"requestState":)").append(state.text()) += '}';
  send();
}

void ToolCall::restore_arguments() {
  call_.request.params.erase(0, arguments_at_).resize(arguments_size_);
}

void ToolCall::fail(Failure failure) {
  demand_.withdraw();
  failure.server = server_->name();
  failure.may_have_run = failure.may_have_run || rounds_ > 0;
  std::exchange(done_, nullptr)(std::move(failure));
}

}  // namespace mcpkeep::gateway
