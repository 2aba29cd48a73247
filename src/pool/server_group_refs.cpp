// A family's holders: whose settings hold, who hears its log, and when it is no longer wanted.
#include <algorithm>

#include "config/dialects/settings.hpp"
#include "pool/pool.hpp"

namespace mcpkeep::pool {
namespace {

// What a server said before its client gave up on it is wanted afterwards.
constexpr std::chrono::minutes remembered_for{15};

// For limits of which zero means none.
template <typename Value>
Value higher(Value a, Value b) {
  return std::min(a, b) == Value() ? Value() : std::max(a, b);
}

template <typename Value>
Value lower(Value a, Value b) {
  return std::min(a, b) == Value() ? std::max(a, b) : std::min(a, b);
}

}  // namespace

Family::Family(Pool& pool, std::string key, config::Server server)
    : pool_(pool),
      key_(std::move(key)),
      number_(++pool.last_family_),
      server_(std::move(server)),
      limits_(pool.context_.limits),
      context_{pool.context_.clock, pool.context_.budget, limits_},
      sweep_(context_.clock, [this] { sweep(); }),
      turns_(*this, context_.clock) {
  context_.on_stderr = [this](std::string lines) {
    write({context_.clock.now(), std::nullopt, std::move(lines)});
  };
  set_log(false);
}

void Family::add(Holder& holder) {
  take_settings(holder, holders_.empty());
  holder.place_ = holders_.insert(holders_.end(), &holder);
  parting_.reset();
  for (Entry& entry : entries_) entry.on_terms_changed();
}

void Family::remove(Holder& holder, Parting parting) {
  holders_.erase(holder.place_);
  parting_ = newer_build_ ? Parting::retire : parting;
  parted_ = context_.clock.now();
  on_holder_changed();
}

void Family::on_holder_changed() {
  settings_are_stale_ = true;
  sweep_.soon();
}

void Family::recall() {
  for (Entry& entry : entries_) entry.recall_demands();
  turns_.reconsider();
}

bool Family::is_named(std::string_view name) const {
  return server_.name == name || std::ranges::any_of(holders_, [&](const Holder* holder) {
           return holder->config().name == name;
         });
}

void Family::take_settings(const Holder& holder, bool is_first) {
  const config::Server& server = holder.config();
  const bool wants_debug = holder.context().log.enabled(Level::debug);
  if (is_first) {
    server_ = server;
    limits_ = holder.context().limits;
    return set_log(wants_debug);
  }
  if (wants_debug) set_log(true);
  if (server_.idle_timeout != server.idle_timeout) {
    server_.idle_timeout = higher(server_.idle_timeout.value_or(default_idle_timeout),
                                  server.idle_timeout.value_or(default_idle_timeout));
  }
  server_.startup_timeout = std::max(server_.startup_timeout, server.startup_timeout);
  server_.stop_grace = std::max(server_.stop_grace, server.stop_grace);
  server_.replicas = std::max(server_.replicas, server.replicas);
  // These two say what the server cannot take.
  server_.send_cancellations = server_.send_cancellations && server.send_cancellations;
  server_.max_concurrency = lower(server_.max_concurrency, server.max_concurrency);
  for (const config::Setting& setting : config::settings()) {
    setting.store(limits_,
                  std::max(setting.value_in(limits_), setting.value_in(holder.context().limits)));
  }
}

void Family::set_log(bool with_debug) {
  const bool is_debug = with_debug || pool_.context_.log.enabled(Level::debug);
  context_.log = Log(is_debug ? Level::debug : Level::info, [this](const LogRecord& record) {
    pool_.context_.log.about(server_.name)(record.level, "{}", record.message);
    for (const Holder* holder : holders_) {
      if (&holder->context() == &pool_.context_) continue;
      holder->context().log.about(holder->config().name)(record.level, "{}", record.message);
    }
    write({context_.clock.now(), record.level, record.message});
  });
}

void Family::write(Note note) {
  const Note& added = journal_.add(std::move(note));
  for (const auto& hear : pool_.followers_) hear(*this, added);
}

// Those who use a process of the old build keep it, as they would have had they run it themselves.
void Family::on_build_seen(const std::string& build) {
  if (build == server_.build) return newer_build_.reset();
  newer_build_ = build;
  if (holders_.empty()) parting_ = Parting::retire;
  on_holder_changed();
}

void Family::close() {
  for (Entry& entry : entries_) entry.close();
  turns_.reconsider();
}

void Family::sweep() {
  if (newer_build_ && copies() == 0) {
    while (!holders_.empty()) holders_.front()->on_superseded(std::string(*newer_build_));
  }
  if (std::exchange(settings_are_stale_, false)) {
    for (const Holder* holder : holders_) take_settings(*holder, holder == holders_.front());
    for (Entry& entry : entries_) entry.on_terms_changed();
    turns_.reconsider();
  }
  stop_redundant_processes();
  drop_spare_entries();
  if (!holders_.empty() || !parting_ || !turns_.empty() ||
      !std::ranges::all_of(entries_, &Entry::is_unused)) {
    return;
  }
  const bool is_remembered = parting_ == Parting::linger && starts_ > 0;
  if (is_remembered && context_.clock.now() < parted_ + remembered_for)
    return sweep_.start_at(parted_ + remembered_for);
  pool_.remove(*this);
}

}  // namespace mcpkeep::pool
