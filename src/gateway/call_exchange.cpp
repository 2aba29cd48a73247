// A call from its being sent: the reply, and the further rounds that a modern server may ask for.
#include <utility>

#include "base/text.hpp"
#include "gateway/call.hpp"
#include "json/write.hpp"
#include "mcp/cut.hpp"

namespace mcpkeep::gateway {
namespace {

// How often a modern server may hand a call back to be continued.
constexpr int max_rounds = 10;

// The members of `_meta` that tell a modern server about the client.
std::string modern_meta_of(const Caller& caller, const mcp::Greeting& server) {
  const mcp::ClientTraits& traits = caller.traits;
  const bool logs = traits.wants_logs && (traits.log_level || server.capability("logging"));
  std::string info;
  if (const json::View given = json::View::trusted(caller.info); given["name"].is_string())
    json::append_compact(info, given);
  return mcp::modern_meta_members(
      caller.capabilities, info,
      logs ? name_of(traits.log_level.value_or(mcp::LogLevel::debug)) : "");
}

// Whether the server was already dead, and has seen nothing of the call.
bool was_never_received(const Failure& failure) {
  return (failure.kind == FailureKind::exited || failure.kind == FailureKind::disconnected) &&
         !failure.may_have_run;
}

}  // namespace

void Call::send() {
  enter(Stage::sent);
  instance_->count_call();
  binding_->on_call_sent();
  client::Request& upstream = upstream_.request;
  const Time now = context_.clock.now();
  upstream.waited =
      std::chrono::floor<Duration>(now - std::exchange(queued_since_, std::nullopt).value_or(now));
  upstream.owner = binding_->id();
  upstream.modern_meta.clear();
  if (catalog_->greeting.era == mcp::Era::modern && channel != nullptr) {
    const Caller& caller = binding_->caller();
    upstream.modern_meta = modern_meta_of(caller, catalog_->greeting);
    upstream.keeps_params = !request_.takes_input_required && caller.capabilities != "{}";
  }
  instance_->connection().start(upstream_, [this](Outcome reply) { on_reply(std::move(reply)); });
}

void Call::on_reply(Outcome outcome) {
  if (!outcome) {
    // Large params are moved into the message, and so cannot be sent again.
    const bool may_resend = was_never_received(outcome.error()) && rounds_ == 0 &&
                            !upstream_.request.params.empty() && resends_++ == 0;
    return may_resend ? find_process() : fail(std::move(outcome.error()));
  }
  const json::View type =
      catalog_->greeting.era == mcp::Era::modern ? (*outcome)["resultType"] : json::View();
  if (!type.has_value() || type.equals("complete")) {
    const std::size_t limit =
        binding_->server().config().max_result_chars.value_or(context_.limits.max_result_chars);
    const auto cut =
        limit != 0 && request_.is_tool_call() ? mcp::cut_result(*outcome, limit) : std::nullopt;
    return finish(cut ? cut->view() : *outcome);
  }
  ++rounds_;
  if (!type.equals("input_required")) {
    return fail(
        {FailureKind::bad_reply, "sent an unknown resultType " + shortened(type.text(), 80)});
  }
  request_.takes_input_required ? finish(std::move(outcome)) : on_input_required(*outcome);
}

// A modern server wants input, and the caller cannot continue the call by itself.
void Call::on_input_required(json::View result) {
  enter(Stage::asking_for_input);
  if (rounds_ == max_rounds || upstream_.request.params.empty()) {
    return fail({FailureKind::needs_input,
                 fmt::format("had not finished the call after {}", counted(rounds_, "round"))});
  }
  const auto [requests, given_state] = json::pick(result, {"inputRequests", "requestState"}).values;
  const json::Text state(given_state.is_string() ? given_state : json::View());
  if (requests.members() == std::default_sentinel) {
    if (state.view()) return continue_with(state.view(), {});
    return fail({FailureKind::bad_reply, "needs input, and does not say what"});
  }

  const auto on_answers = [this, state](const Inputs::Answers& answers) {
    const auto responses = input_responses(answers);
    if (responses) return continue_with(state.view(), json::View::trusted(*responses));
    fail({FailureKind::needs_input, "needed input: " + responses.error().message});
  };
  inputs_ = std::make_unique<Inputs>(context_.clock, upstream_.request.timeout, on_answers);
  for (const auto& [key, request] : requests.members()) {
    const std::string method = request["method"].string();
    if (channel == nullptr || !binding_->traits.profile.abilities.covers(method) ||
        !inputs_->ask(*channel, key.string(), method, request["params"])) {
      return fail({FailureKind::needs_input,
                   "needs input that this caller cannot give: " + shortened(method, 80)});
    }
  }
}

// The next round may go to another process, since a modern server keeps no state.
void Call::continue_with(json::View state, json::View responses) {
  replace_continuation(upstream_.request.params, state, responses);
  find_process();
}

}  // namespace mcpkeep::gateway
