#include "gateway/call.hpp"

#include <utility>

#include "base/text.hpp"
#include "json/write.hpp"
#include "mcp/cut.hpp"

namespace mcpkeep::gateway {
namespace {

using Need = pool::Entry::Need;
using Purpose = pool::Family::Purpose;

// Room for the name and the envelope, so that large arguments are never copied to make it.
constexpr std::size_t envelope_bytes = 2048;
// How often a modern server may hand a call back to be continued.
constexpr int max_rounds = 10;

void append_member(std::string& out, std::string_view quoted_key, json::View value) {
  (out += ',').append(quoted_key) += ':';
  json::append_compact(out, value);
}

// The members of `_meta` that are meant for the server, trace context for one.
std::string passed_meta(json::View meta) {
  std::string members;
  for (const json::Member& member : meta.members()) {
    const std::string_view key = member.key.escaped();
    if (mcp::is_per_hop(key.find('\\') == std::string_view::npos ? key : member.key.string()))
      continue;
    append_member(members, member.key.text(), member.value);
  }
  return members.erase(0, 1);
}

}  // namespace

void Call::start(Link& link, const Request& request, Done done) {
  link_ = &link;
  done_ = std::move(done);
  if (auto refusal = take(request)) return fail(std::move(*refusal));
  if (channel != nullptr) listed_ = link.calls.insert(link.calls.end(), channel);
  seat();
}

void Call::cancel(std::string_view why) {
  if (!done_) return;
  Failure failure{FailureKind::cancelled, fmt::format("was not waited for: {}", why)};
  if (call_.open()) return call_.cancel(std::move(failure));
  fail(std::move(failure));
}

std::optional<Failure> Call::take(const Request& request) {
  const Server& server = link_->server();
  method_ = request.method;
  name_ = request.name;
  spelling_ = request.spelling;
  passes_unlisted_ = request.passes_unlisted;
  only_looks_ = request.only_looks;
  takes_input_required_ = request.takes_input_required;
  continues_ = requeued_ = false;
  rounds_ = 0;
  queued_since_.reset();
  if (server.family() == nullptr) return server.unusable();
  if (is_tool_call() && spelling_ == Spelling::own && !server.config().tools.permits(*name_)) {
    return Failure{
        FailureKind::unknown_tool,
        fmt::format("offers no tool {}: allow_tools or deny_tools hides it", quote(*name_))};
  }
  const std::size_t size = std::max(request.arguments.text().size(), request.params.text().size());
  if (!call_.charge.grow_to(size)) {
    return Failure{
        FailureKind::limit_exceeded,
        fmt::format(
            "cannot be sent {} bytes now: all buffers together may hold {} (max_buffer_bytes)",
            size, context_.budget.limit())};
  }

  client::Request& upstream = call_.request;
  upstream.method = method_;
  upstream.timeout = server.config().timeout.value_or(default_timeout);
  if (upstream.timeout == Duration::zero()) upstream.timeout.reset();
  upstream.on_progress = on_progress;
  std::string& members = upstream.params;
  members.clear();
  members.reserve(size + (size > envelope_bytes ? envelope_bytes : 128));
  if (request.arguments) append_member(members, R"("arguments")", request.arguments);
  for (const json::Member& member : request.params.members()) {
    const std::string key = member.key.string();
    // Some servers match keys in any case, and must not see a name that policy has not.
    if ((name_ && equals_ignoring_case(key, "name")) || (request.arguments && key == "arguments"))
      continue;
    if (key == "_meta") {
      upstream.meta = passed_meta(member.value);
    } else if (key != "task" || !is_tool_call()) {
      continues_ |= key == "requestState" || key == "inputResponses";
      append_member(members, member.key.text(), member.value);
    }
  }
  members_size_ = members.size();
  given_size_ = size;
  return std::nullopt;
}

// Finding a process

void Call::seat() {
  doubt_.reset();
  turn_.leave();
  if (link_->server().family() == nullptr) return fail(link_->server().unusable());
  if (!only_looks_ && link_->server().family()->needs_roots(*link_)) return ask_roots();
  entry_ = link_->seat(only_looks_ ? Purpose::catalog : Purpose::call);
  if (auto refusal = entry_->refusal(given_size_)) return fail(std::move(*refusal));
  await(Need::process);
}

void Call::ask_roots() {
  // A client answers this by itself, so silence means that it will not.
  constexpr Duration patience{30'000};
  inputs_ =
      std::make_unique<Inputs>(context_.clock, patience, [this](const Inputs::Answers& answers) {
        if (answers.empty())
          return fail(
              {FailureKind::needs_input, "needs the client's roots, which it did not give"});
        link_->visitor.roots = answers.front().second;
        inputs_.reset();
        seat();
      });
  if (channel != nullptr && inputs_->ask(*channel, "roots", "roots/list", {})) return;
  inputs_.reset();
  link_->visitor.roots =
      pool::Answer::refusal(wire::internal_error, "The client cannot be asked now");
  seat();
}

void Call::await(Need need) {
  if (entry_->meets(need)) return resolve(need);
  const auto met = [this, need](const Failure* failure) {
    if (failure != nullptr) return fail(*failure);
    if (demand_.was_recalled()) return seat();
    // Its start may have shown that the process is not for this caller after all.
    const bool stays = only_looks_ || (!link_->server().family()->needs_roots(*link_) &&
                                       link_->seat(Purpose::call) == entry_);
    stays ? resolve(need) : seat();
  };
  be_patient();
  entry_->await(demand_, need, met, given_size_);
}

// Only the running server's list counts: a cached one may be out of date either way.
void Call::resolve(Need met) {
  doubt_.reset();
  catalog_ = entry_->catalog();
  if (continues_ && takes_input_required_ && catalog_->greeting.era == mcp::Era::legacy) {
    return fail({FailureKind::invalid_request,
                 "The requestState or inputResponses answers no question that is open."});
  }
  const Offer& offer = link_->server().offer_of(catalog_);
  const Offered* const tool = is_tool_call() ? offer.tool(*name_, spelling_) : nullptr;
  if (is_tool_call() && tool == nullptr && !passes_unlisted_) {
    if (met != Need::current) return look_again();
    return fail(link_->server().unknown_tool(offer, *name_, spelling_));
  }
  needs_wrapping_ = tool != nullptr && tool->needs_wrapping;

  std::string& params = call_.request.params;
  if (name_) {
    std::string head = R"({"name":)";
    json::append_string(head, tool != nullptr ? tool->tool->name : *name_);
    members_at_ = head.size();
    params.insert(0, head);
  } else {
    members_at_ = 0;
    params.replace(0, 1, "{");
  }
  params += '}';
  if (tool != nullptr && tool->mirrors_headers && vet) {
    if (auto refusal = vet(*tool->tool, json::View::trusted(params)))
      return fail(std::move(*refusal));
  }
  take_turn();
}

void Call::take_turn() {
  pool::Turns* const turns = entry_->family().turns();
  if (turns == nullptr || only_looks_) return send();
  if (!queued_since_) {
    queued_since_ = context_.clock.now();
    patience_.reset();
  }
  be_patient();
  turns->await(turn_, *link_, given_size_, [this](pool::Entry* entry) {
    if (entry == nullptr) return resume({});
    entry_ = entry;
    send();
  });
}

void Call::be_patient() {
  if (!call_.request.timeout || (patience_ && patience_->running())) return;
  patience_ = std::make_unique<Timer>(context_.clock, [this] { on_patience_ended(); });
  patience_->start_at(queued_since_.value_or(context_.clock.now()) + *call_.request.timeout);
}

// A start that is under way does not count against the call.
void Call::on_patience_ended() {
  const Duration waited = *call_.request.timeout;
  if (turn_.waiting()) {
    return fail(
        {FailureKind::timeout,
         fmt::format("timed out: other calls kept it busy for {} (timeout_ms, max_concurrency)",
                     duration_text(waited))});
  }
  if (demand_.waiting() && entry_->state() == pool::Entry::State::waiting)
    fail(entry_->held_back(waited));
}

// A change that was announced is waited for. A mere doubt is not worth a busy server's time.
void Call::look_again() {
  if (entry_->meets(Need::current) && entry_->doubt_tools()) {
    doubt_ = std::make_unique<Timer>(context_.clock, [this] {
      demand_.withdraw();
      resolve(Need::current);
    });
    doubt_->start(pool::refresh_wait);
  }
  await(Need::current);
}

// The exchange

void Call::send() {
  const Caller& caller = link_->caller();
  client::Request& upstream = call_.request;
  patience_.reset();
  entry_->count_call();
  const Time now = context_.clock.now();
  upstream.waited =
      std::chrono::floor<Duration>(now - std::exchange(queued_since_, std::nullopt).value_or(now));
  upstream.owner = link_->id();
  upstream.modern_meta.clear();
  const mcp::Greeting& server = catalog_->greeting;
  if (server.era == mcp::Era::modern && channel != nullptr) {
    const pool::Visitor& visitor = caller.visitor;
    const bool logs = visitor.hears_logs && (visitor.log_level || server.capability("logging"));
    std::string info;
    if (const json::View given = json::View::trusted(caller.info); given["name"].is_string())
      json::append_compact(info, given);
    upstream.modern_meta = mcp::modern_meta_members(
        caller.capabilities, info,
        logs ? name_of(visitor.log_level.value_or(mcp::LogLevel::debug)) : "");
    upstream.keeps_params = !takes_input_required_ && caller.capabilities != "{}";
  }
  entry_->connection().start(call_, [this](Outcome outcome) { on_outcome(std::move(outcome)); });
}

void Call::on_outcome(Outcome outcome) {
  if (outcome) {
    const json::View type =
        catalog_->greeting.era == mcp::Era::modern ? (*outcome)["resultType"] : json::View();
    if (!type.has_value() || type.equals("complete")) {
      const std::size_t limit =
          link_->server().config().max_result_chars.value_or(context_.limits.max_result_chars);
      const auto cut =
          limit != 0 && is_tool_call() ? mcp::cut_result(*outcome, limit) : std::nullopt;
      return finish(cut ? cut->view() : *outcome);
    }
    ++rounds_;
    if (!type.equals("input_required")) {
      return fail(
          {FailureKind::bad_reply, "sent an unknown resultType " + shortened(type.text(), 80)});
    }
    return takes_input_required_ ? finish(std::move(outcome)) : on_unfinished(*outcome);
  }
  // The server was already dead, and has seen nothing of this call. A new one may have it.
  const Failure& failure = outcome.error();
  if ((failure.kind == FailureKind::exited || failure.kind == FailureKind::disconnected) &&
      !failure.may_have_run && rounds_ == 0 && !call_.request.params.empty() &&
      !std::exchange(requeued_, true)) {
    return resume({});
  }
  fail(std::move(outcome.error()));
}

// A modern server wants input, and the caller cannot be left to continue the call by itself.
void Call::on_unfinished(json::View result) {
  turn_.leave();
  const auto [requests, state] = json::pick(result, {"inputRequests", "requestState"}).values;
  if (rounds_ == max_rounds || call_.request.params.empty()) {
    return fail({FailureKind::needs_input,
                 fmt::format("had not finished the call after {}", counted(rounds_, "round"))});
  }
  std::string members;
  if (state.is_string()) append_member(members, R"("requestState")", state);
  if (requests.members() == std::default_sentinel) {
    if (state.is_string()) return resume(members);
    return fail({FailureKind::bad_reply, "needs input, and does not say what"});
  }

  inputs_ = std::make_unique<Inputs>(
      context_.clock, call_.request.timeout, [this, members](const Inputs::Answers& answers) {
        auto responses = input_responses(answers);
        if (!responses)
          return fail({FailureKind::needs_input, "needed input: " + responses.error().message});
        resume(members + R"(,"inputResponses":)" + *responses);
      });
  for (const auto& [key, request] : requests.members()) {
    const std::string method = request["method"].string();
    if (channel == nullptr || !link_->visitor.profile.abilities.covers(method) ||
        !inputs_->ask(*channel, key.string(), method, request["params"])) {
      return fail({FailureKind::needs_input,
                   "needs input that this caller cannot give: " + shortened(method, 80)});
    }
  }
}

// Starts over with more members. The process may by now be another.
void Call::resume(std::string_view members) {
  std::string& params = call_.request.params;
  params.erase(0, members_at_).resize(members_size_);
  if (!params.empty()) params[0] = ',';
  params += members;
  inputs_.reset();
  seat();
}

void Call::fail(Failure failure) {
  if (failure.kind != FailureKind::invalid_request) failure.server = link_->server().name();
  failure.may_have_run = failure.may_have_run || rounds_ > 0;
  finish(std::move(failure));
}

void Call::finish(Outcome outcome) {
  leave();
  std::exchange(done_, nullptr)(std::move(outcome));
}

void Call::leave() {
  doubt_.reset();
  patience_.reset();
  turn_.leave();
  demand_.withdraw();
  inputs_.reset();
  if (listed_) link_->calls.erase(*std::exchange(listed_, std::nullopt));
}

}  // namespace mcpkeep::gateway
