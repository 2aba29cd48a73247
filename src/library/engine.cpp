#include "library/engine.hpp"

#include <algorithm>

#include "mcp/capabilities.hpp"

namespace mcpkeep::library {

Engine::Engine(config::Config config, v1::HostOptions options, std::shared_ptr<Mailbox> mailbox)
    : mailbox_(std::move(mailbox)),
      callbacks_(std::move(options.on_log)),
      questions_(std::move(options.on_question), callbacks_, mailbox_),
      runtime_({.limits = config.limits,
                .log = callbacks_.log(options.log_level),
                .cache_folder = options.cache_folder.value_or("")}),
      reloading_(runtime_, {std::move(config)}, std::nullopt),
      subscribers_(runtime_.loop(), gateway(), callbacks_),
      exit_timer_(runtime_.loop().clock(), [this] { runtime_.loop().stop(); }) {
  if (!options.capabilities.empty()) {
    const json::View capabilities = json::View::trusted(options.capabilities);
    gateway::Caller& caller = gateway().plain_caller();
    caller.capabilities = mcp::routable(capabilities);
    caller.traits.profile.abilities = mcp::Abilities::of(capabilities);
    caller.traits.is_known = true;
  }
  on_configured();
  runtime_.supervisor().on_process_starting([this] { subscribers_.notice(); });
  runtime_.supervisor().on_process_ended([this] {
    subscribers_.notice();
    consider_ending();
  });
  callbacks_.attach(runtime_.loop().clock());
  mailbox_->open(runtime_.loop(), *this);
}

void Engine::run() {
  runtime_.loop().run();
  subscribers_.review();
  callbacks_.run();
}

void Engine::shut_down() {
  if (is_shut_down()) return;
  phase_ = Phase::stopping;
  runtime_.close([this] {
    phase_ = Phase::stopped;
    consider_ending();
  });
  // Operations that wait for the program's answer or for a list are not failed by the pool.
  for (const auto& [number, operation] : operations_)
    operation->abort(FailureKind::shutting_down, "the Host is shutting down");
  subscribers_.notice();
}

void Engine::end() {
  is_to_end_ = true;
  shut_down();
  consider_ending();
}

// A server's last output and its status come a moment after its process has gone.
void Engine::consider_ending() {
  if (!is_to_end_ || phase_ != Phase::stopped) return;
  exit_timer_.start(runtime_.supervisor().is_any_stopping() ? Duration(2000) : Duration::zero());
}

Operation* Engine::operation(std::uint64_t number) {
  const auto found = operations_.find(number);
  return found != operations_.end() ? found->second.get() : nullptr;
}

v1::Result<> Engine::reconfigure(config::Config config) {
  if (is_shut_down())
    return v1::Error{.kind = "shutting_down", .message = "The Host has been shut down."};
  reloading_.apply(std::move(config));
  on_configured();
  return std::monostate();
}

// A server may ask as it starts, before any call has reached it.
void Engine::on_configured() {
  for (gateway::Server& server : gateway().servers()) questions_.channel_of(server);
}

std::vector<v1::ServerStatus> Engine::servers() {
  std::vector<v1::ServerStatus> all;
  for (gateway::Server& server : gateway().servers()) all.push_back(public_status_of(server));
  return all;
}

std::vector<std::string> Engine::evict(Duration idle) {
  // More would overflow the clock, which counts nanoseconds.
  constexpr Duration longest = std::chrono::years(100);
  return gateway().evict(std::clamp(idle, Duration::zero(), longest));
}

v1::Result<> Engine::forget(std::string_view name) {
  const auto server = gateway().server_named(name);
  if (!server) return error_of(server.error());
  if (!(*server)->is_usable()) return error_of((*server)->unusable());
  (*server)->forget_catalogs();
  subscribers_.notice();
  return std::monostate();
}

}  // namespace mcpkeep::library
