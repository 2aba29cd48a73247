#include "pool/entry.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace mcpkeep::pool {
namespace {

using namespace std::chrono_literals;

constexpr Duration default_idle_timeout = 15min;
constexpr Duration stale_after = 24h;
constexpr std::uint64_t any_ticket = UINT64_MAX;

}  // namespace

Entry::Entry(const Context& context, const Services& services, config::Server server)
    : context_(context.about(server.name)),
      services_(services),
      server_(std::move(server)),
      idle_(context.clock, [this] { on_idle_timer(); }) {}

void Entry::share_with(const config::Server& server) {
  const Duration ours = idle_timeout();
  const Duration theirs = server.idle_timeout.value_or(default_idle_timeout);
  server_.idle_timeout = ours == 0ms || theirs == 0ms ? 0ms : std::max(ours, theirs);
  server_.startup_timeout = std::max(server_.startup_timeout, server.startup_timeout);
  server_.stop_grace = std::max(server_.stop_grace, server.stop_grace);
  server_.send_cancellations = server_.send_cancellations && server.send_cancellations;
}

// Demand

void Entry::await(Demand& demand, Need need, Demand::Done done, std::size_t bytes) {
  if (closed_) return done(&*closed_);
  if (!wanted() && state_ != State::starting) wanted_since_ = context_.clock.now();
  if (need != Need::catalog) last_demand_ = context_.clock.now();
  if (need == Need::catalog && stale()) {
    wants_refresh_ = true;
    advance();
  }
  if (meets(need)) return done(nullptr);
  if (backoff() > 0ms) {
    Failure failure = *last_failure_;
    failure.retry_after = backoff();
    return done(&failure);
  }
  if (need == Need::current && state_ == State::running) {
    for_current_.push(demand, bytes, client_->changes_announced(), std::move(done));
  } else {
    (need == Need::catalog ? for_catalog_ : for_process_).push(demand, bytes, 0, std::move(done));
  }
  advance();
}

bool Entry::meets(Need need) const {
  switch (need) {
    case Need::catalog: return catalog_ != nullptr;
    case Need::process: return state_ == State::running && catalog_ != nullptr;
    case Need::current:
      return meets(Need::process) && client_->changes_listed() == client_->changes_announced();
  }
  return false;
}

std::optional<Failure> Entry::refusal(std::size_t bytes) const {
  std::size_t calls = for_process_.size() + for_current_.size();
  std::size_t queued = for_process_.bytes() + for_current_.bytes();
  if (client_) {
    calls += client_->connection().open_calls();
    queued += client_->connection().queued_bytes();
  }
  const Limits& limits = context_.limits;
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

void Entry::meet_demands() {
  while (meets(Need::process) && for_process_.finish_first(any_ticket, nullptr)) continue;
  while (meets(Need::process) && for_current_.finish_first(client_->changes_listed(), nullptr))
    continue;
  while (meets(Need::catalog) && for_catalog_.finish_first(any_ticket, nullptr)) continue;
}

// Counted, so that callers who wait again cannot keep this going.
void Entry::fail_demands(Failure failure) {
  failure.may_have_run = false;
  wants_refresh_ = false;
  for (DemandQueue* queue : {&for_process_, &for_catalog_, &for_current_}) {
    for (std::size_t left = queue->size(); left > 0; --left)
      queue->finish_first(any_ticket, &failure);
  }
}

bool Entry::wanted() const {
  return wants_refresh_ || !for_process_.empty() || !for_catalog_.empty();
}

// The life of the process

void Entry::advance() {
  if (closed_ || !wanted()) return;
  switch (state_) {
    case State::stopped:
      if (!std::exchange(store_asked_, true)) {
        state_ = State::loading;
        services_.store.load(server_,
                             alive_.guard([this](auto stored) { on_loaded(std::move(stored)); }));
      } else if (backoff() == 0ms) {
        start();
      } else {
        wants_refresh_ = false;
      }
      return;
    case State::running:
      // A running server has no catalog only if that was forgotten and a refresh has failed.
      if (std::exchange(wants_refresh_, false) ||
          (!catalog_ && client_->changes_listed() == client_->changes_announced())) {
        learned_ = context_.clock.now();  // so that a refresh which fails is not repeated at once
        client_->refresh();
      }
      return;
    case State::loading:
    case State::starting:
    case State::stopping: return;
  }
}

void Entry::on_loaded(std::optional<StoredCatalog> stored) {
  state_ = State::stopped;
  if (stored) {
    era_ = stored->catalog.greeting.era;
    adopt(std::move(stored->catalog), context_.clock.now() - stored->age);
    wants_refresh_ = stale();
    meet_demands();
  }
  advance();
}

void Entry::start() {
  state_ = State::starting;
  ++starts_;
  client::Client::Options options{opening(), server_.startup_timeout};
  options.connection.send_cancellations = server_.send_cancellations;
  client_.emplace(
      context_, std::move(options),
      [this](client::Transport::Listener& listener) {
        return services_.dial(server_, context_, listener);
      },
      static_cast<client::Client::Listener&>(*this));
}

client::Opening Entry::opening() const {
  switch (server_.protocol) {
    case config::Protocol::legacy: return {mcp::Era::legacy, true};
    case config::Protocol::modern: return {mcp::Era::modern, true};
    case config::Protocol::automatic: break;
  }
  return {era_.value_or(probe_is_fatal_ ? mcp::Era::legacy : mcp::Era::modern)};
}

void Entry::on_listed(std::optional<mcp::Catalog> catalog) {
  const Time now = context_.clock.now();
  const bool first = state_ == State::starting;
  if (first) {
    state_ = State::running;
    running_since_ = last_demand_ = now;
    wants_refresh_ = false;
    if (idle_timeout() > 0ms) idle_.start(idle_timeout());
  }
  if (catalog) {
    era_ = catalog->greeting.era;
    const bool news = first || !catalog_ || catalog->list.notes != catalog_->list.notes ||
                      catalog->list.cut_short != catalog_->list.cut_short;
    if (news) {
      for (const std::string& note : catalog->list.notes) context_.log(Level::warn, "{}", note);
      if (!catalog->list.cut_short.empty()) {
        context_.log(Level::warn, "may have more tools than were listed: {}",
                     catalog->list.cut_short);
      }
    }
    adopt(std::move(*catalog), now);
    services_.store.save(server_, catalog_);
  } else if (!catalog_) {
    fail_demands({FailureKind::bad_reply, "did not list its tools again", Stage::list});
  }
  meet_demands();
}

void Entry::on_failed(Failure& failure) {
  const Time now = context_.clock.now();
  // The era that we opened with may be why it did not start.
  if (state_ == State::starting && failure.stage == Stage::handshake) era_.reset();
  state_ = State::stopping;
  idle_.stop();
  const auto since = std::exchange(running_since_, std::nullopt);
  if (since && now - *since >= Backoff::sustained) {
    backoff_.reset();
  } else {
    backoff_.on_failure(now);
  }
  failure.retry_after = backoff();
  failure.next = "The next call starts it again.";
  last_failure_ = failure;
  last_failure_->may_have_run = false;
  context_.log(Level::error, "{}", describe_cause(failure));
  fail_demands(failure);
}

void Entry::on_ended(const Failure& how) {
  probe_is_fatal_ = probe_is_fatal_ || client_->probe_was_fatal();
  if (client_->answered_only_at_end() && last_failure_) {
    const std::string hint =
        "It answered only when its stdin was closed: it must flush stdout after each message.";
    last_failure_->hints = {hint};
    context_.log(Level::error, "{}", hint);
  }
  if (how.exit && how.exit->signalled_by_us) {
    context_.log(Level::warn, "did not exit when its stdin was closed, so it was signalled and {}",
                 describe(*how.exit));
  } else if (how.exit) {
    context_.log(Level::info, "{}", describe(*how.exit));
  }
  client_.reset();
  state_ = State::stopped;
  advance();
}

void Entry::on_idle_timer() {
  const Time now = context_.clock.now();
  const bool busy = connection().open_calls() > 0 || !for_current_.empty();
  const Time used = busy ? now : std::max(last_demand_, connection().last_used());
  if (used + idle_timeout() > now) return idle_.start_at(used + idle_timeout());

  context_.log(Level::info, "stopping: idle for {} (idle_timeout_ms)",
               duration_text(idle_timeout()));
  if (now - *std::exchange(running_since_, std::nullopt) >= Backoff::sustained) backoff_.reset();
  state_ = State::stopping;
  client_->stop({FailureKind::shutting_down, "was stopped"});
}

void Entry::close(const Failure& failure) {
  closed_ = failure;
  idle_.stop();
  if (client_) {
    state_ = State::stopping;
    client_->stop(failure);
  }
  fail_demands(failure);
}

Duration Entry::idle_timeout() const {
  return server_.idle_timeout.value_or(default_idle_timeout);
}

std::optional<int> Entry::pid() const {
  return client_ ? client_->connection().transport().pid() : std::nullopt;
}

// The catalog

void Entry::adopt(mcp::Catalog catalog, Time learned) {
  const SharedCatalog before = catalog_;
  const bool unchanged = before && mcp::same_tools(before->list.tools, catalog.list.tools);
  // The old order stays, as a model's prompt cache depends on it.
  if (unchanged) catalog.list.tools = before->list.tools;
  catalog_ = std::make_shared<const mcp::Catalog>(std::move(catalog));
  learned_ = learned;
  if (!unchanged && services_.observer) {
    services_.observer(*this, before ? CatalogEvent::changed : CatalogEvent::learned);
  }
}

void Entry::forget() {
  store_asked_ = true;
  services_.store.erase(server_);
  if (std::exchange(catalog_, nullptr) && services_.observer) {
    services_.observer(*this, CatalogEvent::forgotten);
  }
  if (state_ == State::running) client_->refresh();
}

bool Entry::stale() const {
  return catalog_ && context_.clock.now() - learned_ > stale_after;
}

}  // namespace mcpkeep::pool
