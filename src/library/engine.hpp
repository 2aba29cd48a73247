// The part of a public Host that lives on its thread: the same runtime and gateway that the program
// mcpkeep runs, and what connects them to the embedding program. Loop thread only.
#pragma once

#include <map>
#include <memory>

#include "library/operation.hpp"
#include "library/questions.hpp"
#include "library/subscribers.hpp"
#include "runtime/reloading_gateway.hpp"

namespace mcpkeep::library {

class Engine : Pinned {
 public:
  // `options` have been checked, and name the cache's folder.
  Engine(config::Config config, v1::HostOptions options, std::shared_ptr<Mailbox> mailbox);
  ~Engine() { callbacks_.detach(); }

  // Returns after `end`, once no process is left.
  void run();
  void shut_down();
  void end();
  bool is_shut_down() const { return phase_ != Phase::serving; }

  gateway::Gateway& gateway() { return reloading_.gateway(); }
  Callbacks& callbacks() { return callbacks_; }
  Questions& questions() { return questions_; }
  Subscribers& subscribers() { return subscribers_; }
  const std::shared_ptr<Mailbox>& mailbox() const { return mailbox_; }

  template <typename Kind, typename... Arguments>
  void start_operation(v1::CallOptions options, v1::Host::Done<typename Kind::Value> done,
                       const Arguments&... arguments) {
    auto owned =
        std::make_unique<Kind>(*this, ++last_operation_, std::move(options), std::move(done));
    Kind& started = *owned;
    operations_.emplace(last_operation_, std::move(owned));
    if (started.begin()) started.start(arguments...);
  }
  // Null if it is gone.
  Operation* operation(std::uint64_t number);
  void remove_operation(std::uint64_t number) { operations_.erase(number); }

  v1::Result<> reconfigure(config::Config config);
  std::vector<v1::ServerStatus> servers();
  std::vector<std::string> evict(Duration idle);
  v1::Result<> forget(std::string_view name);

 private:
  enum class Phase { serving, stopping, stopped };

  void on_configured();
  void consider_ending();

  std::shared_ptr<Mailbox> mailbox_;
  Callbacks callbacks_;
  Questions questions_;
  runtime::Runtime runtime_;
  runtime::ReloadingGateway reloading_;
  Subscribers subscribers_;
  std::map<std::uint64_t, std::unique_ptr<Operation>> operations_;
  std::uint64_t last_operation_ = 0;
  Phase phase_ = Phase::serving;
  bool is_to_end_ = false;
  Timer exit_timer_;
};

}  // namespace mcpkeep::library
