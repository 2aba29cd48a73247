// mcpkeep tools: what the servers offer.
#include "command.hpp"
#include "config_options.hpp"
#include "shell/session.hpp"
#include "task/performance.hpp"

namespace mcpkeep::app {
namespace {

class Tools final : public Command {
 public:
  Description describe() override {
    Assignment& asked = plan_.assignment;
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
    const auto load_options = config_.load_options();
    if (!load_options) return complain(load_options.error().message, exit_usage);
    plan_.recipe = {invocation.caller, *load_options};
    if (const auto error = read_config(plan_, config_.sources(invocation.caller)))
      return complain(error->message, exit_failure);
    return perform(std::move(plan_), invocation);
  }

 private:
  ConfigOptions config_;
  TaskPlan plan_{{Assignment::Kind::tools}};
};

}  // namespace

std::unique_ptr<Command> tools_command() {
  return std::make_unique<Tools>();
}

}  // namespace mcpkeep::app
