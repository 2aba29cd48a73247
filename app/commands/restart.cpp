// mcpkeep restart: new processes for one server.
#include "backend/control_clients.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"

namespace mcpkeep::app {
namespace {

class Restart final : public Command {
 public:
  Description describe() override {
    return {"restart",
            "Start a server anew, even while it is backing off",
            "  mcpkeep restart files",
            {required({"SERVER", "", &server_,
                       "Its name, as `mcpkeep ps` shows it. Its open calls fail"})}};
  }

  int run(const Invocation& invocation) override {
    if (!server_) return complain_of_usage("restart", "name a SERVER; `mcpkeep ps` lists them");
    ControlClients control_clients(invocation);
    const std::size_t count = control_clients.send_to_all("restart", *server_);
    const int code = control_clients.conclude(server_);
    if (count == 0) return code;
    const int printed = print(fmt::format("Restarted {}{}.\n", quote(*server_),
                                          count > 1 ? fmt::format(" ({} processes)", count) : ""));
    return code != 0 ? code : printed;
  }

 private:
  std::optional<std::string> server_;
};

}  // namespace

std::unique_ptr<Command> restart_command() {
  return std::make_unique<Restart>();
}

}  // namespace mcpkeep::app
