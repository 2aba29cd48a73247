// mcpkeep stop: ends one server's processes, or the daemon.
#include "backend/control_clients.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"

namespace mcpkeep::app {
namespace {

class Stop final : public Command {
 public:
  Description describe() override {
    return {"stop",
            "Stop a server until its next call, or the daemon with all its servers",
            "  mcpkeep stop files\n  mcpkeep stop",
            {{"SERVER", "", &server_, "Its name, as `mcpkeep ps` shows it. Without it: the daemon"},
             {"--serve", "", &with_serve_, "Without a SERVER: stop each `mcpkeep serve` too"}}};
  }

  int run(const Invocation& invocation) override {
    if (server_ && with_serve_) return complain_of_usage("stop", "--serve goes without a SERVER");
    ControlClients control_clients(invocation);
    if (!server_) return stop_hosts(control_clients);
    const std::size_t count = control_clients.send_to_all("stop", *server_);
    const int code = control_clients.conclude(server_);
    if (count == 0) return code != 0 ? code : print(quote(*server_) + " was not running.\n");
    const int printed =
        print(fmt::format("Stopped {}{}. Its next call starts it again.\n", quote(*server_),
                          count > 1 ? fmt::format(" ({} processes)", count) : ""));
    return code != 0 ? code : printed;
  }

 private:
  int stop_hosts(ControlClients& control_clients) const {
    const auto is_meant = [this](const daemon::ControlClient& client) {
      return with_serve_ || client.role() == daemon::Role::daemon;
    };
    for (daemon::ControlClient& client : control_clients.clients()) {
      if (is_meant(client)) client.send(R"({"request":"quit"})");
    }
    std::string text;
    for (daemon::ControlClient& client : control_clients.clients()) {
      if (is_meant(client)) client.receive(std::nullopt);
      text += fmt::format("{} {}.\n", title_of(client),
                          is_meant(client) ? "has stopped" : "is left running; --serve stops it");
    }
    if (text.empty() && !control_clients.has_failed()) text = "The daemon is not running.\n";
    const int printed = print(text);
    return control_clients.has_failed() ? exit_failure : printed;
  }

  std::optional<std::string> server_;
  bool with_serve_ = false;
};

}  // namespace

std::unique_ptr<Command> stop_command() {
  return std::make_unique<Stop>();
}

}  // namespace mcpkeep::app
