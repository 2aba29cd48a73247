// mcpkeep call: one call of one tool.

#include "backend/own_runtime.hpp"
#include "cli/command.hpp"
#include "cli/config_options.hpp"
#include "cli/option_values.hpp"
#include "os/terminal.hpp"
#include "shell/run.hpp"

namespace mcpkeep::app {
namespace {

class Call final : public Command {
 public:
  Description describe() override {
    std::vector<Option> options = {
        required({"SERVER", "", &server_, "The server's name in the config"}),
        required({"TOOL", "", &tool_, "The tool's name, as `mcpkeep tools` shows it"}),
        {"ARGUMENT", "", &words_,
         "key=text, which takes the type in the tool's schema; key:=json; key=@file or "
         "key:=@file; or - for a JSON object on stdin. Repeat a key to fill an array"},
        {"--json", "", &plan_.options.json, "Print the whole result as JSON"},
        {"--save", "DIR", &folder_, "Write images and other binary blocks into this folder"},
        {"--timeout", "SECONDS", &timeout_,
         "How long the call may take (the entry's timeout_ms, else an hour)"}};
    config_.describe(options);
    options.push_back(no_daemon_option(plan_.no_daemon));
    options.push_back(verbose_option(plan_.options.verbose));
    return {"call", "Call a tool and print its result",
            "  mcpkeep call files read_file path=notes.txt head=5\n"
            "  mcpkeep call files write_file path=copy.txt content=@notes.txt\n"
            R"(  echo '{"url": "http://localhost:3000"})"
            "' | mcpkeep call browser screenshot - --save shots",
            std::move(options)};
  }

  int run(const Invocation& invocation) override {
    if (!server_ || server_->empty() || !tool_) {
      return complain_of_usage("call", "name a SERVER and a TOOL; `mcpkeep tools` lists them");
    }
    const auto timeout = seconds_of("--timeout", timeout_.value_or("1"));
    if (!timeout) return complain_of_usage("call", timeout.error().message);
    auto loaded = config_.load_for("call", invocation.process_context);
    if (!loaded) return loaded.error();
    plan_.loaded = std::move(*loaded);

    auto arguments = read_arguments(
        words_, plan_.loaded.config.limits, [](const std::string& path, std::size_t limit) {
          return path == "-" ? read_all(standard_input, limit) : read_file(path, limit);
        });
    if (!arguments) return complain(arguments.error().message, exit_usage);
    if (folder_) {
      const auto error = plan_.folder.emplace(*folder_, *tool_).prepare();
      if (error) return complain(error->message, exit_usage);
    }
    ShellOptions& options = plan_.options;
    options.server = server_;
    options.tool = tool_;
    options.arguments = std::move(*arguments);
    if (timeout_) options.timeout = *timeout;
    return run_shell_request(std::move(plan_), invocation);
  }

 private:
  ConfigOptions config_{.falls_back_to_adopted = true};
  ShellPlan plan_{{ShellOptions::Kind::call}};
  std::optional<std::string> server_;
  std::optional<std::string> tool_;
  std::vector<std::string> words_;
  std::optional<std::string> folder_;
  std::optional<std::string> timeout_;
};

}  // namespace

std::unique_ptr<Command> call_command() {
  return std::make_unique<Call>();
}

}  // namespace mcpkeep::app
