// mcpkeep tools: what the servers offer.
#include "backend/own_runtime.hpp"
#include "cli/command.hpp"
#include "cli/config_options.hpp"
#include "shell/run.hpp"

namespace mcpkeep::app {
namespace {

class Tools final : public Command {
 public:
  Description describe() override {
    ShellOptions& asked = plan_.options;
    std::vector<Option> options = {
        {"SERVER", "", &asked.server, "Only this server's tools"},
        {"TOOL", "", &asked.tool, "Only this tool, with all that it says of its parameters"},
        {"--refresh", "", &asked.refresh, "Ask the servers, instead of reading the cache"},
        {"--json", "", &asked.json, "Print the full definitions as JSON"}};
    config_.describe(options);
    options.push_back(no_daemon_option(plan_.no_daemon));
    options.push_back(verbose_option(asked.verbose));
    return {"tools", "List the tools of the servers",
            "  mcpkeep tools\n"
            "  mcpkeep tools files read_file\n"
            "  mcpkeep tools files --refresh --json",
            std::move(options)};
  }

  int run(const Invocation& invocation) override {
    if (plan_.options.server == "") return complain_of_usage("tools", "the SERVER is empty");
    auto loaded = config_.load_for("tools", invocation.process_context);
    if (!loaded) return loaded.error();
    plan_.loaded = std::move(*loaded);
    return run_shell_request(std::move(plan_), invocation);
  }

 private:
  ConfigOptions config_{.falls_back_to_adopted = true};
  ShellPlan plan_{{ShellOptions::Kind::tools}};
};

}  // namespace

std::unique_ptr<Command> tools_command() {
  return std::make_unique<Tools>();
}

}  // namespace mcpkeep::app
