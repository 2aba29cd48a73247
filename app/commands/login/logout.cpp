// mcpkeep logout: forgets a remote server's tokens.
#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/config_options.hpp"
#include "commands/login/account.hpp"
#include "os/file.hpp"
#include "os/terminal.hpp"

namespace mcpkeep::app {
namespace {

class LogOut final : public Command {
 public:
  Description describe() override {
    std::vector<Option> options = {
        required({"SERVER", "", &server_, "The remote server's name in the config"})};
    config_.describe(options);
    return {"logout", "Forget a remote server's login", "  mcpkeep logout tracker",
            std::move(options)};
  }

  int run(const Invocation& invocation) override {
    if (!server_) return complain_of_usage("logout", "name a SERVER");
    const auto loaded = config_.load_for("logout", invocation.process_context);
    if (!loaded) return loaded.error();
    const auto remote = remote_with_login(loaded->config, *server_);
    if (!remote) return complain(remote.error().message, exit_usage);

    const oauth::Store store(*remote);
    // A refresh under way would otherwise write the login back.
    const auto lock = lock_login(store);
    if (!lock) return complain(lock.error().message, exit_failure);
    const auto erased = store.erase();
    if (!erased) return complain(erased.error().message, exit_failure);
    const std::string line = fmt::format(
        "{} {}.\n", *erased ? "Logged out of" : "There was no login to", quote(*server_));
    static_cast<void>(write_blocking(standard_error, line));
    return 0;
  }

 private:
  ConfigOptions config_;
  std::optional<std::string> server_;
};

}  // namespace

std::unique_ptr<Command> logout_command() {
  return std::make_unique<LogOut>();
}

}  // namespace mcpkeep::app
