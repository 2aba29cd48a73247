// An entry's demands, and the start and death of its process. Its catalog is in entry_catalog.cpp,
// and its being stopped in entry_stopping.cpp.
#include "pool/instance.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "pool/pool.hpp"

namespace mcpkeep::pool {
namespace {

using namespace std::chrono_literals;
using Need = Entry::Need;

constexpr std::uint64_t any_ticket = UINT64_MAX;
// Calls come first, and among them the older ones.
constexpr Need needs[] = {Need::current,   Need::process,  Need::catalog,
                          Need::all_lists, Need::greeting, Need::cached};

}  // namespace

Entry::Entry(Family& family, const Profile& profile, const Entry* alike)
    : family_(family),
      profile_(profile),
      idle_(family.context_.clock, [this] { on_idle_timer(); }),
      revival_(family.context_.clock, [this] { revive(); }),
      guests_(family.context_, *this, profile_, family.observed_) {
  if (alike == nullptr) return;
  store_asked_ = true;
  catalog_ = alike->catalog_;
  learned_ = alike->learned_;
  era_ = alike->era_;
}

void Entry::dedicate_to(const Guest& guest) {
  const config::Server& own = guest.config();
  scope_ = guest.visitor.number;
  own_launch_ = own.launch;
  own_launch_->environment.insert(own.conversation_secrets.begin(), own.conversation_secrets.end());
}

const Context& Entry::context() const {
  return family_.context_;
}

// Demand

void Entry::await(Demand& demand, Need need, Demand::Done done, std::size_t bytes) {
  demand.was_recalled_ = false;
  if (family_.pool_.closed_) return done(&*family_.pool_.closed_);
  const Time now = context().clock.now();
  const bool under_way = wanted() || state_ == State::starting ||
                         (need == Need::all_lists && state_ == State::running);
  if (!under_way) wanted_since_ = now;
  if (need >= Need::process) last_demand_ = now;
  if ((need == Need::catalog || need == Need::all_lists) && stale()) {
    wants_refresh_ = true;
    advance();
  }
  if (need == Need::all_lists) list_others();
  if (meets(need)) return done(nullptr);
  if (backoff() > 0ms) {
    Failure failure = *last_failure_;
    failure.retry_after = backoff();
    return done(&failure);
  }
  // The first list of a new process is current.
  if (need == Need::current && state_ != State::running) need = Need::process;
  waiting_for(need).push(demand, bytes, need == Need::current ? client_->changes_announced() : 0,
                         std::move(done));
  advance();
}

bool Entry::meets(Need need) const {
  switch (need) {
    case Need::cached: return store_asked_ && state_ != State::loading;
    case Need::greeting: return seems_broken() ? state_ == State::running : greeting() != nullptr;
    case Need::catalog: return catalog_ != nullptr;
    case Need::all_lists: return catalog_ != nullptr && catalog_->others_asked;
    case Need::process:
      return state_ == State::running && catalog_ != nullptr &&
             ready_at_ <= context().clock.now() && !guests_.has_missed_roots();
    case Need::current:
      return meets(Need::process) && client_->changes_listed() == client_->changes_announced();
  }
  return false;
}

std::optional<Failure> Entry::refusal(std::size_t bytes) const {
  std::size_t calls = waiting_calls() + family_.turns_.waiting();
  std::size_t queued = waiting_for(Need::process).bytes() + waiting_for(Need::current).bytes() +
                       family_.turns_.waiting_bytes();
  if (client_) {
    calls += client_->connection().open_calls();
    queued += client_->connection().queued_bytes();
  }
  const Limits& limits = context().limits;
  if (calls >= limits.max_open_calls) {
    return Failure{FailureKind::limit_exceeded,
                   fmt::format("already has {} (max_open_calls)", counted(calls, "open call"))};
  }
  if (queued > 0 && queued + bytes > limits.max_queue_bytes) {
    return Failure{FailureKind::limit_exceeded,
                   fmt::format("has {} bytes of calls waiting, and may have {} (max_queue_bytes)",
                               queued, limits.max_queue_bytes)};
  }
  return std::nullopt;
}

std::size_t Entry::waiting_calls() const {
  return waiting_for(Need::process).size() + waiting_for(Need::current).size();
}

client::Connection& Entry::connection() {
  if (client::Interests* interests = client_->interests()) interests->flush();
  return client_->connection();
}

void Entry::meet_demands() {
  for (const Need need : needs) {
    const bool by_ticket = need == Need::current;
    while (meets(by_ticket ? Need::process : need) &&
           waiting_for(need).finish_first(by_ticket ? client_->changes_listed() : any_ticket,
                                          nullptr)) {
    }
  }
}

// Counted, so that callers who wait again cannot keep this going.
void Entry::fail_demands(Failure failure) {
  failure.may_have_run = false;
  wants_refresh_ = false;
  std::array<std::size_t, std::size(needs)> counts{};
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = waiting_for(needs[i]).size();
  for (std::size_t i = 0; i < counts.size(); ++i) {
    while (counts[i]-- > 0) waiting_for(needs[i]).finish_first(any_ticket, &failure);
  }
}

void Entry::recall_demands() {
  for (const Need need : needs) waiting_for(need).recall_all();
}

bool Entry::wanted() const {
  return wants_refresh_ || !std::ranges::all_of(demands_, &DemandQueue::empty);
}

bool Entry::busy() const {
  return wanted() || open_calls() > 0 || (state_ == State::running && family_.turns_.waiting() > 0);
}

// The life of the process

void Entry::advance() {
  if (family_.pool_.closed_ || !wanted()) return;
  switch (state_) {
    case State::stopped:
      if (!std::exchange(store_asked_, true)) {
        state_ = State::loading;
        family_.pool_.services_.store.load(
            key(), alive_.guard([this](auto stored) { on_loaded(std::move(stored)); }));
      } else if (backoff() > 0ms || family_.is_retired()) {
        wants_refresh_ = false;
      } else if (family_.make_room()) {
        state_ = State::waiting;
        waiting_since_ = context().clock.now();
        wait_logged_ = false;
        if (family_.pool_.room_.admit(*this)) start();
      } else {
        fail_demands(
            {FailureKind::limit_exceeded,
             fmt::format("needs another process for this client, and already has {} (max_copies)",
                         context().limits.max_copies),
             Stage::spawn});
      }
      return;
    case State::running:
      // A running server has no catalog only if that was forgotten and a refresh has failed.
      if (std::exchange(wants_refresh_, false) ||
          (!catalog_ && client_->changes_listed() == client_->changes_announced())) {
        learned_ = context().clock.now();  // so that a refresh which fails is not repeated at once
        client_->refresh_all();
      }
      return;
    case State::loading:
    case State::waiting:
    case State::starting:
    case State::stopping: return;
  }
}

void Entry::warm() {
  if (state_ == State::starting || state_ == State::running) return;
  if (!wanted()) wanted_since_ = context().clock.now();
  wants_refresh_ = true;
  advance();
}

bool Entry::still_waits() {
  const Duration limit = family_.server_.startup_timeout;
  if (context().clock.now() >= waiting_since_ + limit) {
    waiting_since_ = context().clock.now();
    fail_demands(held_back(limit));
  }
  if (state_ != State::waiting) return false;
  if (wanted()) return true;
  state_ = State::stopped;
  family_.pool_.room_.release(*this);
  family_.sweep_.soon();
  return false;
}

Failure Entry::held_back(Duration waited) const {
  return {FailureKind::limit_exceeded,
          fmt::format("could not be started within {}: {}", duration_text(waited),
                      family_.pool_.room_.hindrance(*this)),
          Stage::spawn};
}

bool Entry::awaits_predecessor() const {
  return family_.pool_.room_.awaits_predecessor(*this);
}

void Entry::on_held_back() {
  if (!std::exchange(wait_logged_, true))
    context().log(Level::warn, "waits to start: {}", family_.pool_.room_.hindrance(*this));
}

void Entry::on_measured(std::size_t bytes) {
  memory_ = bytes;
  if (state_ == State::running) family_.usual_memory_ = bytes;
}

void Entry::start() {
  state_ = State::starting;
  if (family_.pool_.on_starting) family_.pool_.on_starting();
  lists_others_ = wants_refresh_ || !waiting_for(Need::catalog).empty() ||
                  !waiting_for(Need::all_lists).empty() || !waiting_for(Need::greeting).empty();
  ++family_.starts_;
  ++starts_;
  memory_ = 0;
  const config::Server& server = family_.server_;
  client::Client::Options options{opening(), server.startup_timeout};
  options.connection.send_cancellations = server.send_cancellations;

  client_.emplace(
      context(), std::move(options),
      [this, &server](client::Transport::Listener& listener) {
        if (!own_launch_) return family_.pool_.services_.dial(server, context(), listener);
        config::Server own = server;
        own.launch = *own_launch_;
        return family_.pool_.services_.dial(own, context(), listener);
      },
      static_cast<client::Client::Listener&>(*this));
  guests_.on_started(*client_);
}

client::Opening Entry::opening() const {
  const config::Protocol protocol = family_.server_.protocol;
  const bool legacy_first = probe_is_fatal_ || profile_.prefers_legacy;
  client::Opening opening{era_.value_or(legacy_first ? mcp::Era::legacy : mcp::Era::modern),
                          protocol != config::Protocol::automatic, profile_.abilities.json()};
  if (opening.only)
    opening.first = protocol == config::Protocol::legacy ? mcp::Era::legacy : mcp::Era::modern;
  return opening;
}

void Entry::on_greeted() {
  family_.declares_channel_ = client_->greeting().declares_channel();
  guests_.on_ready();
  meet_demands();
}

bool Entry::on_request(const wire::Message& request) {
  guests_.on_request(request);
  return true;
}

void Entry::on_notification(json::View method, json::View params) {
  guests_.on_notification(method, params);
}

void Entry::on_failed(Failure& failure) {
  const Time now = context().clock.now();
  // The era that we opened with may be why it did not start.
  if (state_ == State::starting && failure.stage == Stage::handshake) {
    // A server that lived on may have been confused by the probe.
    const bool suspects_probe = opening().first == mcp::Era::modern &&
                                failure.kind != FailureKind::exited && !family_.server_.remote;
    era_ = suspects_probe ? std::optional(mcp::Era::legacy) : std::nullopt;
  }
  // A call that was open is the likelier cause, the first time.
  const bool died_of_list = client_->is_listing_others() &&
                            (open_calls() == 0 || std::exchange(others_are_suspect_, true));
  if (died_of_list)
    failure.hints.emplace_back(
        "It had been asked for its prompts and resources, and will not be again.");
  if (state_ == State::starting) {
    last_start_failed_ = family_.observed_.last_start_failed = true;
    save_observed();
  }
  state_ = State::stopping;
  idle_.stop();
  guests_.on_stopped();
  const auto since = std::exchange(running_since_, std::nullopt);
  if (since && now - *since >= Backoff::sustained) {
    backoff_.reset();
  } else {
    backoff_.on_failure(now);
  }
  if (failure.retry_after) backoff_.hold_until(now + *failure.retry_after);
  failure.retry_after = backoff();
  failure.next = "The next call starts it again.";
  exit_logged_ = failure.exit.has_value();
  last_failure_ = failure;
  last_failure_->may_have_run = false;
  Failure logged = failure;
  logged.hints.push_back(backoff() > 0ms
                             ? fmt::format("Backing off: next attempt in {}s.", backoff() / 1s)
                             : failure.next);
  context().log(Level::error, "{}", describe_cause(logged));
  if (guests_.await_updates()) revival_.start(std::max(backoff(), backoff_.delay()));
  if (died_of_list) give_up_on_others();
  family_.turns_.reconsider();
  fail_demands(failure);
}

void Entry::on_ended(const Failure& how) {
  const Log& log = context().log;
  probe_is_fatal_ = probe_is_fatal_ || client_->probe_was_fatal();
  if (client_->answered_only_at_end() && last_failure_) {
    const std::string hint =
        "It answered only when its stdin was closed: it must flush stdout after each message.";
    last_failure_->hints = {hint};
    log(Level::error, "{}", hint);
  }
  // An exit of its own has been logged as a failure.
  const bool was_stopped = how.exit && !std::exchange(exit_logged_, false);
  if (was_stopped && how.exit->signalled_by_us) {
    log(Level::warn, "did not exit when its stdin was closed, so it was signalled and {}",
        describe(*how.exit));
  } else if (was_stopped) {
    log(Level::info, "was stopped, and {}", describe(*how.exit));
  }
  last_exit_ = how.exit;
  client_.reset();
  state_ = State::stopped;
  family_.pool_.room_.release(*this);
  if (family_.pool_.on_ended) family_.pool_.on_ended();
  family_.sweep_.soon();
  advance();
}

// A subscription is demand, and so is `"start": "attach"`: the client would otherwise wait for
// updates that never come.
void Entry::revive() {
  if (guests_.await_updates()) warm();
}

std::string_view Entry::state_name() const {
  switch (state_) {
    case State::stopped: return backoff() > 0ms ? "backing_off" : "stopped";
    case State::loading: return "stopped";
    case State::waiting: return "waiting";
    case State::starting: return "starting";
    case State::running: return "running";
    case State::stopping: return "stopping";
  }
  return {};
}

std::optional<int> Entry::pid() const {
  return client_ ? client_->connection().transport().pid() : std::nullopt;
}

}  // namespace mcpkeep::pool
