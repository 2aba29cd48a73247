#include "shell/daemon_handler.hpp"

#include <algorithm>

#include "backend/own_runtime.hpp"
#include "daemon/server/control_server.hpp"
#include "shell/messages.hpp"

namespace mcpkeep::app {
namespace {

class ShellHandler final : public daemon::ControlHandler, Output {
 public:
  ShellHandler(daemon::ControlConnection& connection, json::View request)
      : connection_(connection),
        control_server_(connection.control_server()),
        options_(shell_options_of(request)) {
    control_server_.runtime().worker().run(
        [load_request = daemon::load_request_of(request["recipe"])] {
          return config::read(load_request);
        },
        alive_.guard([this](Result<config::Reading> reading) {
          if (!reading) return connection_.refuse(reading.error().message);
          reading_ = std::move(*reading);
          connection_.send(R"({"ready":true})");
        }));
  }

  ~ShellHandler() override {
    request_.reset();
    if (reloading_) control_server_.gateways.remove(&*reloading_);
  }

  void on_message(json::View message) override {
    if (message["go"] && reading_ && !control_server_.is_closed()) return begin();
    if (const auto signal = message["signal"].integer(); signal && request_)
      request_->interrupt(static_cast<int>(*signal));
  }

  // A request that has begun is failed by the pool.
  void on_shutdown() override {
    if (!request_) connection_.refuse("the daemon is stopping");
  }

 private:
  void begin() {
    config::Reading reading = *std::exchange(reading_, std::nullopt);
    adjust(reading.config, options_);
    const bool wants_own_process = std::ranges::count(reading.config.servers, config::Share::client,
                                                      &config::Server::share) > 0;
    // The command has already printed the config's warnings, from its own reading.
    reloading_.emplace(control_server_.runtime(), std::move(reading), std::nullopt,
                       command_log(options_.verbose, [this](std::string_view line) {
                         if (request_) say(Say::mention, line);
                       }));
    reloading_->gateway().plain_caller().traits.is_known = wants_own_process;
    control_server_.gateways.push_back(&*reloading_);
    control_server_.on_change();
    request_ = make_shell_request(options_, reloading_->gateway(), *this);
    request_->begin();
  }

  void say(Say what, std::string_view text) override {
    const bool can_be_left_out = what >= Say::mention;
    if (!can_be_left_out || connection_.unsent() <= mebibyte)
      connection_.send(encode_saying(what, text));
  }

  void finish(int code) override { connection_.finish(fmt::format(R"("code":{})", code)); }
  bool ends_servers() const override { return false; }

  daemon::ControlConnection& connection_;
  daemon::ControlServer& control_server_;
  ShellOptions options_;
  std::optional<config::Reading> reading_;
  std::unique_ptr<ShellRequest> request_;  // outlives the gateway, whose log reads it
  std::optional<runtime::ReloadingGateway> reloading_;
  Alive alive_;
};

}  // namespace

void handle_shell_request(daemon::ControlConnection& connection, json::View request) {
  if (connection.control_server().is_closed()) return connection.end();
  connection.begin<ShellHandler>(request);
}

}  // namespace mcpkeep::app
