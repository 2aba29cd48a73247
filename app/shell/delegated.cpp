#include "shell/delegated.hpp"

#include "cli/command.hpp"
#include "os/io/signals.hpp"
#include "os/io/stream.hpp"
#include "shell/messages.hpp"
#include "wire/lines.hpp"

namespace mcpkeep::app {
namespace {

class DelegatedRequest final : public ShellRequest, wire::LineFramer::Sink {
 public:
  DelegatedRequest(io::Loop& loop, daemon::ControlClient client, const ShellOptions& options,
                   Output& output, std::function<void()> instead)
      : options_(options),
        output_(output),
        socket_(loop, {.on_data = [this](std::string_view bytes) { framer_.feed(bytes); },
                       .on_end = [this] { on_lost(); }}),
        instead_(loop.clock(), std::move(instead)) {
    auto [socket, unread] = client.release();
    unread_ = std::move(unread);
    socket_.open(std::move(socket));
    socket_.pause_reading();
  }

  void begin() override {
    if (!unread_.empty() || !send(R"({"go":true})")) return run_here_instead();
    socket_.resume_reading();
  }

  void interrupt(int signal) override {
    is_interrupted_ = true;
    if (send(fmt::format(R"({{"signal":{}}})", signal))) return;
    if (instead_.running()) run_here_instead();
  }

 private:
  // The socket is empty, so it takes so short a line whole.
  bool send(const std::string& line) {
    const io::WithoutSigpipe quiet;  // the loop may not be running yet
    return socket_.try_write(line + '\n').has_value();
  }

  void run_here_instead() {
    socket_.close();
    instead_.stop();
    is_interrupted_ ? output_.finish(exit_failure) : instead_.soon();
  }

  void on_line(std::string_view line) override {
    const json::View object = json::View::trusted(line);
    if (line.starts_with(R"({"say")")) return repeat_saying(object, output_);
    if (object["error"]) return run_here_instead();
    socket_.close();
    output_.finish(static_cast<int>(object["code"].integer().value_or(exit_failure)));
  }

  void on_dropped_line(const wire::DroppedLine&) override {}  // there is no limit

  void on_lost() {
    socket_.close();
    const bool is_call = options_.kind == ShellOptions::Kind::call;
    Failure failure{FailureKind::disconnected,
                    options_.server ? "was lost: mcpkeep's daemon has ended"
                                    : "The servers were lost: mcpkeep's daemon has ended",
                    is_call ? Stage::call : Stage::list, is_call};
    failure.server = options_.server.value_or("");
    const std::string object = tell_failure(output_, std::move(failure));
    if (options_.json)
      output_.say(Output::Say::json, options_.server ? object : '[' + object + ']');
    output_.finish(exit_failure);
  }

  const ShellOptions& options_;
  Output& output_;
  std::string unread_;  // what follows "ready" unasked is a refusal
  bool is_interrupted_ = false;
  Budget budget_{SIZE_MAX};
  wire::LineFramer framer_{SIZE_MAX / 4, budget_, *this};
  io::Stream socket_;
  Timer instead_;
};

}  // namespace

Result<daemon::ControlClient, daemon::ConnectError> offer_to_daemon(
    const ShellOptions& options, const config::LoadRequest& load_request) {
  auto client = daemon::running_daemon(load_request.process_context.environment);
  if (!client) return client;
  if (!can_be_read_again(load_request))
    return daemon::ConnectError{false, "the config comes from a pipe"};
  const auto answer = client->send(encode_shell_request(options, load_request))
                          ? client->receive(daemon::config_timeout)
                          : std::nullopt;
  if (!answer) return daemon::ConnectError{client->has_ended(), "it does not answer"};
  if (!answer->view()["ready"])
    return daemon::ConnectError{false, answer->view()["error"].string()};
  return client;
}

std::unique_ptr<ShellRequest> delegated_request(io::Loop& loop, daemon::ControlClient client,
                                                const ShellOptions& options, Output& output,
                                                std::function<void()> instead) {
  return std::make_unique<DelegatedRequest>(loop, std::move(client), options, output,
                                            std::move(instead));
}

}  // namespace mcpkeep::app
