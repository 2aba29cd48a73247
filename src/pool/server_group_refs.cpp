// A group's references: whose settings hold, who gets its log, and when the group is removed.
#include <algorithm>

#include "config/dialects/settings.hpp"
#include "pool/pool.hpp"

namespace mcpkeep::pool {
namespace {

// A group is kept this long after its last client, so that `mcpkeep logs` can still show why a
// server failed.
constexpr std::chrono::minutes remembered_for{15};

// These two are for limits where zero means no limit.
template <typename Value>
Value higher(Value a, Value b) {
  return std::min(a, b) == Value() ? Value() : std::max(a, b);
}

template <typename Value>
Value lower(Value a, Value b) {
  return std::min(a, b) == Value() ? std::max(a, b) : std::min(a, b);
}

}  // namespace

ServerGroup::ServerGroup(Pool& pool, std::string key, std::uint64_t number, config::Server server)
    : pool_(pool),
      key_(std::move(key)),
      number_(number),
      server_(std::move(server)),
      limits_(pool.context().limits),
      context_{pool.context().clock, pool.context().budget, limits_},
      cleanup_(context_.clock, [this] { clean_up(); }),
      call_queue_(*this, context_.clock) {
  context_.on_stderr = [this](std::string lines) {
    write({context_.clock.now(), std::nullopt, std::move(lines)});
  };
  set_log(false);
}

void ServerGroup::add(GroupRef& ref) {
  take_settings(ref, refs_.empty());
  refs_.push_back(&ref);
  release_mode_.reset();
  for (Instance& instance : instances_) instance.on_settings_changed();
}

void ServerGroup::remove(GroupRef& ref, ReleaseMode mode) {
  refs_.erase(std::ranges::find(refs_, &ref));
  release_mode_ = newer_build_ ? ReleaseMode::retire : mode;
  released_at_ = context_.clock.now();
  on_ref_changed();
}

void ServerGroup::on_ref_changed() {
  settings_are_stale_ = true;
  cleanup_.soon();
}

void ServerGroup::recall() {
  for (Instance& instance : instances_) instance.recall_waiters();
  call_queue_.reconsider();
}

bool ServerGroup::is_named(std::string_view name) const {
  return server_.name == name || std::ranges::any_of(refs_, [&](const GroupRef* ref) {
           return ref->config().name == name;
         });
}

void ServerGroup::take_settings(const GroupRef& ref, bool is_first) {
  const config::Server& server = ref.config();
  const bool wants_debug = ref.context().log.enabled(Level::debug);
  if (is_first) {
    server_ = server;
    limits_ = ref.context().limits;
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
  // These two describe what the server cannot take, so the strictest holds.
  server_.send_cancellations = server_.send_cancellations && server.send_cancellations;
  server_.max_concurrency = lower(server_.max_concurrency, server.max_concurrency);
  for (const config::Setting& setting : config::settings()) {
    setting.store(limits_,
                  std::max(setting.value_in(limits_), setting.value_in(ref.context().limits)));
  }
}

void ServerGroup::set_log(bool with_debug) {
  const bool is_debug = with_debug || pool_.context().log.enabled(Level::debug);
  context_.log = Log(is_debug ? Level::debug : Level::info, [this](const LogRecord& record) {
    pool_.context().log.about(server_.name)(record.level, "{}", record.message);
    for (const GroupRef* ref : refs_) {
      if (&ref->context() == &pool_.context()) continue;
      ref->context().log.about(ref->config().name)(record.level, "{}", record.message);
    }
    write({context_.clock.now(), record.level, record.message});
  });
}

void ServerGroup::write(LogEntry entry) {
  pool_.tell_log_followers(*this, server_log_.add(std::move(entry)));
}

// Clients keep a running process of the old build, as they would if they had started it themselves.
void ServerGroup::on_build_seen(const std::string& build) {
  if (build == server_.build) return newer_build_.reset();
  newer_build_ = build;
  if (refs_.empty()) release_mode_ = ReleaseMode::retire;
  on_ref_changed();
}

void ServerGroup::retire() {
  release_mode_ = ReleaseMode::retire;
  on_ref_changed();
}

void ServerGroup::close() {
  for (Instance& instance : instances_) instance.close();
  call_queue_.reconsider();
}

void ServerGroup::clean_up() {
  if (newer_build_ && copies() == 0) {
    while (!refs_.empty()) refs_.front()->on_superseded(std::string(*newer_build_));
  }
  if (std::exchange(settings_are_stale_, false)) {
    for (const GroupRef* ref : refs_) take_settings(*ref, ref == refs_.front());
    for (Instance& instance : instances_) instance.on_settings_changed();
    call_queue_.reconsider();
  }
  stop_redundant_processes();
  drop_spare_instances();
  if (!refs_.empty() || !release_mode_ || !call_queue_.empty() ||
      !std::ranges::all_of(instances_, &Instance::is_unused)) {
    return;
  }
  const bool is_remembered = release_mode_ == ReleaseMode::linger && starts_ > 0;
  if (is_remembered && context_.clock.now() < released_at_ + remembered_for)
    return cleanup_.start_at(released_at_ + remembered_for);
  pool_.remove(*this);
}

}  // namespace mcpkeep::pool
