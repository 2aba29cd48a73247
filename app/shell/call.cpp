#include "shell/call.hpp"

#include "base/text.hpp"
#include "cli/failure_report.hpp"
#include "gateway/tool_call.hpp"
#include "tool_schema/signature.hpp"

namespace mcpkeep::app {
namespace {

using namespace std::chrono_literals;
using Need = pool::Entry::Need;
using Say = Audience::Say;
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

class Calling final : public Job {
 public:
  Calling(Assignment& assignment, gateway::Gateway& gateway, Audience& audience)
      : assignment_(assignment),
        name_(assignment.server.value_or("")),
        tool_(assignment.tool.value_or("")),
        gateway_(gateway),
        context_(gateway.context()),
        audience_(audience),
        call_(context_),
        status_(context_.clock, [this] { audience_.say(Say::status, "Starting " + name_); }),
        patience_(context_.clock, [this] { on_patience_ended(); }) {}

  void begin() override {
    const auto server = gateway_.server_named(name_);
    if (!server) return fail(server.error());
    server_ = *server;
    // The call refuses both of these itself, and starts nothing.
    if (server_->entry() == nullptr || !server_->config().tools.permits(tool_)) return send({});
    server_->entry()->end_backoff();
    status_.start(status_delay);
    if (timeout() > 0ms) patience_.start(timeout());
    await(Need::process);
  }

  void interrupt(int signal) override {
    const std::string why = "mcpkeep got " + signal_name(signal);
    if (!demand_.waiting()) return call_.cancel(why);
    fail({FailureKind::cancelled, "was not waited for: " + why});
  }

 private:
  Duration timeout() const { return server_->config().timeout.value_or(default_timeout); }

  void await(Need need) {
    server_->entry()->await(demand_, need, [this, need](const Failure* failure) {
      if (failure != nullptr) return fail(*failure);
      demand_.was_recalled() ? await(Need::process) : resolve(need);
    });
  }

  // A start that is under way does not count against the call, but a wait for room does.
  void on_patience_ended() {
    const pool::Entry& entry = *server_->entry();
    if (demand_.waiting() && entry.state() == pool::Entry::State::waiting)
      fail(entry.held_back(timeout()));
  }

  // The types come from the running server's list, as a cached one may be out of date.
  void resolve(Need met) {
    const gateway::Offered* const offered = server_->find(tool_, Spelling::own);
    if (offered == nullptr && met != Need::current) return await(Need::current);
    if (offered == nullptr) return fail(server_->unknown_tool(tool_, Spelling::own));
    const auto arguments =
        typed_arguments(std::exchange(assignment_.arguments, {}),
                        offered->item->definition.view()["inputSchema"], context_.limits);
    if (arguments) return send(arguments->view());
    fail({FailureKind::invalid_request,
          fmt::format("{}\n  {}", arguments.error().message,
                      shortened(signature_of(*offered->item, {}), 2 * kibibyte))});
  }

  void send(json::View arguments) {
    status_.stop();
    patience_.stop();
    if (context_.clock.now() - begun_ >= status_delay)
      audience_.say(Say::status, "Calling " + tool_);
    call_.default_timeout = default_timeout;
    call_.on_progress = [this](json::View params) {
      audience_.say(Say::progress, "Progress: " + progress_text(params));
    };
    call_.start(*server_, tool_, Spelling::own, arguments, [this](const gateway::Outcome& outcome) {
      if (!outcome) return fail(outcome.error());
      audience_.say(Say::result, outcome->text());
      audience_.finish(0);
    });
  }

  void fail(Failure failure) {
    demand_.withdraw();
    status_.stop();
    patience_.stop();
    failure.server = name_;
    const std::string object = tell_failure(audience_, failure);
    if (assignment_.json) audience_.say(Say::json, object);
    audience_.finish(exit_code_for(failure));
  }

  Assignment& assignment_;
  std::string name_;
  std::string tool_;
  gateway::Gateway& gateway_;
  const Context& context_;
  Audience& audience_;
  gateway::Server* server_ = nullptr;
  pool::Demand demand_;
  gateway::ToolCall call_;
  Timer status_;
  Timer patience_;
  Time begun_ = context_.clock.now();
};

}  // namespace

std::unique_ptr<Job> calling_job(Assignment& assignment, gateway::Gateway& gateway,
                                 Audience& audience) {
  return std::make_unique<Calling>(assignment, gateway, audience);
}

}  // namespace mcpkeep::app
