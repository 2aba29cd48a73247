#include "shell/call.hpp"

#include "base/text.hpp"
#include "cli/failure_report.hpp"
#include "gateway/tool_call.hpp"
#include "tool_schema/signature.hpp"

namespace mcpkeep::app {
namespace {

using namespace std::chrono_literals;
using Need = pool::Instance::Need;
using Say = Output::Say;
using gateway::Spelling;

// Whoever finds that too long has Ctrl-C.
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

class Calling final : public ShellRequest {
 public:
  Calling(ShellOptions& options, gateway::Gateway& gateway, Output& output)
      : options_(options),
        name_(options.server.value_or("")),
        tool_(options.tool.value_or("")),
        gateway_(gateway),
        context_(gateway.context()),
        output_(output),
        call_(context_),
        status_(context_.clock, [this] { output_.say(Say::status, "Starting " + name_); }),
        wait_timeout_(context_.clock, [this] { on_wait_timeout(); }) {}

  void begin() override {
    const auto server = gateway_.server_named(name_);
    if (!server) return fail(server.error());
    server_ = *server;
    // The call refuses both of these itself, and starts nothing.
    if (server_->instance() == nullptr || !server_->config().tools.permits(tool_)) return send({});
    server_->instance()->end_backoff();
    status_.start(status_delay);
    if (timeout() > 0ms) wait_timeout_.start(timeout());
    await(Need::process);
  }

  void interrupt(int signal) override {
    const std::string why = "mcpkeep got " + signal_name(signal);
    if (!waiter_.waiting()) return call_.cancel(why);
    fail({FailureKind::cancelled, "was not waited for: " + why});
  }

 private:
  Duration timeout() const { return server_->config().timeout.value_or(default_timeout); }

  void await(Need need) {
    server_->instance()->await(waiter_, need, [this, need](const Failure* failure) {
      if (failure != nullptr) return fail(*failure);
      waiter_.was_recalled() ? await(Need::process) : resolve(need);
    });
  }

  // A start that is under way does not count against the call, but a wait for room does.
  void on_wait_timeout() {
    const pool::Instance& instance = *server_->instance();
    if (waiter_.waiting() && instance.state() == pool::Instance::State::waiting)
      fail(instance.held_back(timeout()));
  }

  // The types come from the running server's list, as a cached one may be out of date.
  void resolve(Need met) {
    const gateway::VisibleTool* const offered = server_->find(tool_, Spelling::own);
    if (offered == nullptr && met != Need::current) return await(Need::current);
    if (offered == nullptr) return fail(server_->unknown_tool(tool_, Spelling::own));
    const auto arguments =
        typed_arguments(std::exchange(options_.arguments, {}),
                        offered->item->definition.view()["inputSchema"], context_.limits);
    if (arguments) return send(arguments->view());
    fail({FailureKind::invalid_request,
          fmt::format("{}\n  {}", arguments.error().message,
                      shortened(signature_of(*offered->item, {}), 2 * kibibyte))});
  }

  void send(json::View arguments) {
    status_.stop();
    wait_timeout_.stop();
    if (context_.clock.now() - begun_ >= status_delay) output_.say(Say::status, "Calling " + tool_);
    call_.default_timeout = default_timeout;
    call_.on_progress = [this](json::View params) {
      output_.say(Say::progress, "Progress: " + progress_text(params));
    };
    call_.start(*server_, tool_, Spelling::own, arguments, [this](const gateway::Outcome& outcome) {
      if (!outcome) return fail(outcome.error());
      output_.say(Say::result, outcome->text());
      output_.finish(0);
    });
  }

  void fail(Failure failure) {
    waiter_.withdraw();
    status_.stop();
    wait_timeout_.stop();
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
  gateway::Server* server_ = nullptr;
  pool::Waiter waiter_;
  gateway::ToolCall call_;
  Timer status_;
  Timer wait_timeout_;
  Time begun_ = context_.clock.now();
};

}  // namespace

std::unique_ptr<ShellRequest> call_request(ShellOptions& options, gateway::Gateway& gateway,
                                           Output& output) {
  return std::make_unique<Calling>(options, gateway, output);
}

}  // namespace mcpkeep::app
