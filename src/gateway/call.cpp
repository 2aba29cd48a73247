#include "gateway/call.hpp"

#include <utility>

#include "base/text.hpp"
#include "gateway/policy.hpp"
#include "json/write.hpp"
#include "mcp/cut.hpp"

namespace mcpkeep::gateway {
namespace {

using Need = pool::Instance::Need;
using Purpose = pool::ServerGroup::Purpose;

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

// A tracestate belongs to the traceparent that it came with.
void add_trace(std::string& members, std::string_view trace, json::View own) {
  const std::string object = fmt::format("{{{}}}", trace);
  for (const auto& [key, value] : json::View::trusted(object).members()) {
    if (own[key.escaped()] || (key.equals("tracestate") && own["traceparent"])) continue;
    append_member(members, key.text(), value);
  }
  if (members.starts_with(',')) members.erase(0, 1);
}

}  // namespace

Call::~Call() {
  if (call_.open()) free_place();
  const bool was_sent = call_.open() && call_.delivery() != client::Transport::Delivery::unsent;
  record_.end(FailureKind::cancelled, was_sent || rounds_ > 0);
  leave();
}

void Call::start(Link& link, const Request& request, Done done) {
  link_ = &link;
  record_.begin(link.caller(),
                {&link.server(), request.method == "tools/call" ? request.name : std::nullopt,
                 request.arguments, request.params, trace});
  done_ = std::move(done);
  if (auto refusal = take(request)) return fail(std::move(*refusal));
  if (channel != nullptr) listed_ = link.calls.insert(link.calls.end(), channel);
  assign();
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
  const SharedKey& api_key = link_->caller().key();
  passes_unlisted_ = request.passes_unlisted;
  only_looks_ = request.only_looks;
  takes_input_required_ = request.takes_input_required;
  continues_ = requeued_ = false;
  rounds_ = 0;
  queued_since_.reset();
  if (server.group() == nullptr || !link_->is_allowed()) return link_->unusable();
  if (is_tool_call() && spelling_ == Spelling::own && !server.config().tools.permits(*name_)) {
    return Failure{
        FailureKind::unknown_tool,
        fmt::format("offers no tool {}: allow_tools or deny_tools hides it", quote(*name_))};
  }
  if (is_tool_call() && spelling_ == Spelling::own && api_key &&
      !api_key->may_name(server.name(), *name_)) {
    return Failure{FailureKind::unknown_tool,
                   fmt::format("offers no tool {} to this API key", quote(*name_))};
  }
  if (!is_tool_call() && withholds_tools(server.config(), api_key) &&
      !may_forward(method_, api_key)) {
    Failure refusal{
        FailureKind::rpc_error,
        fmt::format("is not sent {}: it could reach a tool that is withheld", quote(method_))};
    refusal.rpc_error = R"({"code":-32601,"message":"Method not found"})";
    return refusal;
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
  upstream.meta.clear();
  std::string& members = upstream.params;
  members.clear();
  members.reserve(size + (size > envelope_bytes ? envelope_bytes : 128));
  if (request.arguments) append_member(members, R"("arguments")", request.arguments);
  for (const json::Member& member : request.params.members()) {
    std::string unescaped;
    std::string_view key = member.key.escaped();
    if (key.find('\\') != std::string_view::npos) key = unescaped = member.key.string();
    if ((name_ && could_mean_name(key)) || (request.arguments && key == "arguments")) continue;
    if (key == "_meta") {
      upstream.meta = passed_meta(member.value);
    } else if (key != "task" || !is_tool_call()) {
      continues_ |= key == "requestState" || key == "inputResponses";
      append_member(members, member.key.text(), member.value);
    }
  }
  if (!trace.empty()) add_trace(upstream.meta, trace, request.params["_meta"]);
  members_size_ = members.size();
  given_size_ = size;
  return std::nullopt;
}

// Finding a process

void Call::assign() {
  relist_timeout_.reset();
  queued_.leave();
  if (link_->server().group() == nullptr) return fail(link_->server().unusable());
  if (!only_looks_ && link_->server().group()->needs_roots(*link_)) return ask_roots();
  instance_ = link_->assign(only_looks_ ? Purpose::catalog : Purpose::call);
  if (auto refusal = instance_->refusal(given_size_)) return fail(std::move(*refusal));
  // A change that it has announced must be held against the pin first.
  await(is_tool_call() && link_->server().config().pin ? Need::current : Need::process);
}

void Call::ask_roots() {
  // A client answers this by itself, so silence means that it will not.
  constexpr Duration patience{30'000};
  inputs_ =
      std::make_unique<Inputs>(context_.clock, patience, [this](const Inputs::Answers& answers) {
        if (answers.empty())
          return fail(
              {FailureKind::needs_input, "needs the client's roots, which it did not give"});
        link_->traits.roots = answers.front().second;
        inputs_.reset();
        assign();
      });
  if (channel != nullptr && inputs_->ask(*channel, "roots", "roots/list", {})) return;
  inputs_.reset();
  link_->traits.roots =
      pool::Answer::refusal(wire::internal_error, "The client cannot be asked now");
  assign();
}

void Call::await(Need need) {
  if (instance_->meets(need)) return resolve(need);
  const auto met = [this, need](const Failure* failure) {
    if (failure != nullptr) return fail(*failure);
    if (waiter_.was_recalled()) return assign();
    // Its start may have shown that the process is not for this caller after all.
    const bool stays = only_looks_ || (!link_->server().group()->needs_roots(*link_) &&
                                       link_->assign(Purpose::call) == instance_ &&
                                       instance_->meets(Need::process));
    stays ? resolve(need) : assign();
  };
  start_wait_timeout();
  instance_->await(waiter_, need, met, given_size_);
}

// Only the running server's list counts: a cached one may be out of date either way.
void Call::resolve(Need met) {
  relist_timeout_.reset();
  catalog_ = instance_->catalog();
  if (continues_ && takes_input_required_ && catalog_->greeting.era == mcp::Era::legacy) {
    return fail({FailureKind::invalid_request,
                 "The requestState or inputResponses answers no question that is open."});
  }
  const VisibleCatalog& offer = link_->server().catalog_for(catalog_, link_->caller().key());
  const VisibleTool* const tool = is_tool_call() ? offer.tool(*name_, spelling_) : nullptr;
  if (is_tool_call() && tool == nullptr &&
      (!passes_unlisted_ || withholds_tools(link_->server().config(), link_->caller().key()))) {
    if (met != Need::current) return look_again();
    return fail(link_->server().unknown_tool(offer, *name_, spelling_));
  }
  needs_wrapping_ = tool != nullptr && tool->needs_wrapping;
  if (tool != nullptr) record_.rename(tool->item->name);

  std::string& params = call_.request.params;
  if (name_) {
    std::string head = R"({"name":)";
    json::append_string(head, tool != nullptr ? tool->item->name : *name_);
    members_at_ = head.size();
    params.insert(0, head);
  } else {
    members_at_ = 0;
    params.replace(0, 1, "{");
  }
  params += '}';
  if (tool != nullptr && tool->mirrors_headers && vet) {
    if (auto refusal = vet(*tool->item, json::View::trusted(params)))
      return fail(std::move(*refusal));
  }
  join_queue();
}

void Call::join_queue() {
  pool::CallQueue* const call_queue = instance_->group().call_queue();
  if (call_queue == nullptr || only_looks_) return send();
  if (!queued_since_) {
    queued_since_ = context_.clock.now();
    wait_timeout_.reset();
  }
  start_wait_timeout();
  call_queue->await(queued_, *link_, given_size_,
                    [this](pool::Instance* instance, const Failure* failure) {
                      failure != nullptr ? fail(*failure) : on_dequeued(instance);
                    });
}

// The policy may have changed during the wait, and another replica may list other tools.
void Call::on_dequeued(pool::Instance* instance) {
  if (instance == nullptr) return resume({});
  const bool is_vetted = instance == instance_ && context_.clock.now() == *queued_since_;
  instance_ = instance;
  if (call_.request.timeout && context_.clock.now() >= *queued_since_ + *call_.request.timeout)
    return fail(kept_waiting());
  if (!is_vetted && is_tool_call() && link_->server().config().pin &&
      !instance->meets(Need::current)) {
    // A change that it has announced meanwhile must be held against the pin first.
    queued_.leave();
    const auto listed = [this](const Failure* failure) {
      if (failure != nullptr) return fail(*failure);
      waiter_.was_recalled() ? resume({}) : join_queue();
    };
    return instance->await(waiter_, Need::current, listed, given_size_);
  }
  if (is_tool_call() && link_->offer().tool(*name_, spelling_) == nullptr &&
      (!passes_unlisted_ || withholds_tools(link_->server().config(), link_->caller().key()))) {
    return fail(link_->server().unknown_tool(link_->offer(), *name_, spelling_));
  }
  send();
}

// A list, or a call from before a reload, has had no turn whose end would wake the queue.
void Call::free_place() {
  if (pool::CallQueue* const call_queue = instance_->group().call_queue()) call_queue->reconsider();
}

Failure Call::kept_waiting() const {
  return {FailureKind::timeout,
          fmt::format("timed out: other calls kept it busy for {} (timeout_ms, max_concurrency)",
                      duration_text(*call_.request.timeout))};
}

void Call::start_wait_timeout() {
  if (!call_.request.timeout || (wait_timeout_ && wait_timeout_->running())) return;
  wait_timeout_ = std::make_unique<Timer>(context_.clock, [this] { on_wait_timeout(); });
  wait_timeout_->start_at(queued_since_.value_or(context_.clock.now()) + *call_.request.timeout);
}

// A start that is under way does not count against the call, nor does the end of the process that
// it replaces.
void Call::on_wait_timeout() {
  const Duration waited = *call_.request.timeout;
  if (queued_.waiting()) return fail(kept_waiting());
  if (!waiter_.waiting() || instance_->state() != pool::Instance::State::waiting) return;
  instance_->awaits_predecessor() ? wait_timeout_->start(waited)
                                  : fail(instance_->held_back(waited));
}

// A change that was announced is waited for. A mere doubt is not worth a busy server's time.
void Call::look_again() {
  if (instance_->meets(Need::current) && instance_->relist_tools()) {
    relist_timeout_ = std::make_unique<Timer>(context_.clock, [this] {
      waiter_.withdraw();
      resolve(Need::current);
    });
    relist_timeout_->start(pool::refresh_wait);
  }
  await(Need::current);
}

// The exchange

void Call::send() {
  const Caller& caller = link_->caller();
  client::Request& upstream = call_.request;
  wait_timeout_.reset();
  instance_->count_call();
  link_->on_call_sent();
  const Time now = context_.clock.now();
  upstream.waited =
      std::chrono::floor<Duration>(now - std::exchange(queued_since_, std::nullopt).value_or(now));
  upstream.owner = link_->id();
  upstream.modern_meta.clear();
  const mcp::Greeting& server = catalog_->greeting;
  if (server.era == mcp::Era::modern && channel != nullptr) {
    const pool::ClientTraits& traits = caller.traits;
    const bool logs = traits.hears_logs && (traits.log_level || server.capability("logging"));
    std::string info;
    if (const json::View given = json::View::trusted(caller.info); given["name"].is_string())
      json::append_compact(info, given);
    upstream.modern_meta = mcp::modern_meta_members(
        caller.capabilities, info,
        logs ? name_of(traits.log_level.value_or(mcp::LogLevel::debug)) : "");
    upstream.keeps_params = !takes_input_required_ && caller.capabilities != "{}";
  }
  instance_->connection().start(call_, [this](Outcome outcome) { on_outcome(std::move(outcome)); });
}

void Call::on_outcome(Outcome outcome) {
  free_place();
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
  queued_.leave();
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
    if (channel == nullptr || !link_->traits.profile.abilities.covers(method) ||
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
  assign();
}

void Call::fail(Failure failure) {
  if (failure.kind != FailureKind::invalid_request) failure.server = link_->server().name();
  failure.may_have_run = failure.may_have_run || rounds_ > 0;
  finish(link_->caller().fit_to_see(std::move(failure)));
}

void Call::finish(Outcome outcome) {
  record_.end(outcome);
  leave();
  std::exchange(done_, nullptr)(std::move(outcome));
}

void Call::leave() {
  relist_timeout_.reset();
  wait_timeout_.reset();
  queued_.leave();
  waiter_.withdraw();
  inputs_.reset();
  if (listed_) link_->calls.erase(*std::exchange(listed_, std::nullopt));
}

}  // namespace mcpkeep::gateway
