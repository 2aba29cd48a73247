#include "shell/call.hpp"

#include "base/text.hpp"
#include "cli/failure_report.hpp"
#include "gateway/call.hpp"
#include "tool_schema/signature.hpp"

namespace mcpkeep::app {
namespace {

using namespace std::chrono_literals;
using Say = Output::Say;

// A user who does not want to wait that long can press Ctrl-C.
constexpr Duration default_timeout = 1h;
constexpr Duration status_delay = 300ms;

// "3/10 indexing".
std::string progress_text(json::View params) {
  const auto [progress, total, message] =
      json::pick(params, {"progress", "total", "message"}).values;
  std::string text;
  if (progress.number()) text = fmt::format("{:.10g}", *progress.number());
  if (progress.number() && total.number()) text += fmt::format("/{:.10g}", *total.number());
  if (!message.escaped().empty()) text.append(text.empty() ? "" : " ").append(message.string());
  return printable_line(shortened(text, kibibyte));
}

class ShellCall final : public ShellRequest {
 public:
  ShellCall(ShellOptions& options, gateway::Gateway& gateway, Output& output)
      : options_(options),
        name_(options.server.value_or("")),
        tool_(options.tool.value_or("")),
        gateway_(gateway),
        context_(gateway.context()),
        output_(output),
        call_(context_),
        status_(context_.clock, [this] { output_.say(Say::status, "Starting " + name_); }) {}

  void begin() override {
    const auto server = gateway_.server_named(name_);
    if (!server) return fail(server.error());
    gateway::Binding& binding = (*server)->binding();
    // A user who types a call wants the server tried now.
    if ((*server)->config().tools.permits(tool_)) binding.end_backoff();
    status_.start(status_delay);
    call_.default_timeout = default_timeout;
    call_.make_arguments = std::bind_front(&ShellCall::make_arguments, this);
    call_.on_progress = [this](json::View params) {
      output_.say(Say::progress, "Progress: " + progress_text(params));
    };
    call_.start(binding, {.name = tool_}, [this](const gateway::Outcome& outcome) {
      if (!outcome) return fail(outcome.error());
      output_.say(Say::result, outcome->text());
      output_.finish(0);
    });
  }

  void interrupt(int signal) override { call_.cancel("mcpkeep got " + signal_name(signal)); }

 private:
  // The words of the command line get their types from the tool's schema.
  Result<json::Text, Failure> make_arguments(const mcp::Tool& tool) {
    auto arguments = typed_arguments(std::exchange(options_.arguments, {}),
                                     tool.definition.view()["inputSchema"], context_.limits);
    if (!arguments) {
      return Failure{FailureKind::invalid_request,
                     fmt::format("{}\n  {}", arguments.error().message,
                                 shortened(signature_of(tool, {}), 2 * kibibyte))};
    }
    status_.stop();
    if (context_.clock.now() - begun_ >= status_delay) output_.say(Say::status, "Calling " + tool_);
    return std::move(*arguments);
  }

  void fail(Failure failure) {
    status_.stop();
    failure.server = name_;
    const std::string object = tell_failure(output_, failure);
    if (options_.json) output_.say(Say::json, object);
    output_.finish(exit_code_for(failure));
  }

  ShellOptions& options_;
  std::string name_;
  std::string tool_;
  gateway::Gateway& gateway_;
  const Context& context_;
  Output& output_;
  gateway::Call call_;
  Timer status_;
  Time begun_ = context_.clock.now();
};

}  // namespace

std::unique_ptr<ShellRequest> call_request(ShellOptions& options, gateway::Gateway& gateway,
                                           Output& output) {
  return std::make_unique<ShellCall>(options, gateway, output);
}

}  // namespace mcpkeep::app
