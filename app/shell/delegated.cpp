#include "shell/delegated.hpp"

#include "cli/command.hpp"
#include "shell/messages.hpp"
#include "wire/lines.hpp"

namespace mcpkeep::app {
namespace {

class DelegatedRequest final : public ShellRequest, wire::LineFramer::Sink {
 public:
  DelegatedRequest(io::Loop& loop, daemon::ControlClient line, const ShellOptions& options,
                   Output& output, std::function<void()> instead)
      : loop_(loop),
        options_(options),
        output_(output),
        instead_(loop.clock(), std::move(instead)) {
    auto [socket, unread] = line.release();
    unread_ = std::move(unread);
    socket_.emplace(loop, std::move(socket), [this] { read(); });
  }

  void begin() override {
    if (!unread_.empty() || !send(R"({"go":true})")) return give_back();
    socket_->wait_readable();
  }

  void interrupt(int signal) override {
    is_interrupted_ = true;
    if (socket_ && send(fmt::format(R"({{"signal":{}}})", signal))) return;
    if (instead_.running()) give_back();
  }

 private:
  // The socket is empty, so it takes so short a line whole.
  bool send(const std::string& line) {
    return io::write_some(socket_->fd(), line + '\n').has_value();
  }

  void give_back() {
    socket_.reset();
    instead_.stop();
    is_interrupted_ ? output_.finish(exit_failure) : instead_.soon();
  }

  void read() {
    const auto bytes = loop_.read(socket_->fd());
    if (!bytes) return on_lost();
    socket_->wait_readable();
    framer_.feed(*bytes);
  }

  void on_line(std::string_view line) override {
    const json::View object = json::View::trusted(line);
    if (line.starts_with(R"({"say")")) return repeat_saying(object, output_);
    if (object["error"]) return give_back();
    socket_.reset();
    output_.finish(static_cast<int>(object["code"].integer().value_or(exit_failure)));
  }

  void on_dropped_line(const wire::DroppedLine&) override {}  // there is no limit

  void on_lost() {
    socket_.reset();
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

  io::Loop& loop_;
  const ShellOptions& options_;
  Output& output_;
  std::string unread_;  // what follows "ready" unasked is a refusal
  bool is_interrupted_ = false;
  Budget budget_{SIZE_MAX};
  wire::LineFramer framer_{SIZE_MAX / 4, budget_, *this};
  std::optional<io::Watch> socket_;
  Timer instead_;
};

}  // namespace

Result<daemon::ControlClient, daemon::ConnectError> offer_to_daemon(
    const ShellOptions& options, const config::LoadRequest& load_request) {
  auto line = daemon::running_daemon(load_request.caller.environment);
  if (!line) return line;
  if (!can_be_read_again(load_request))
    return daemon::ConnectError{false, "the config comes from a pipe"};
  const auto answer = line->send(encode_shell_request(options, load_request))
                          ? line->receive(daemon::config_timeout)
                          : std::nullopt;
  if (!answer) return daemon::ConnectError{line->has_ended(), "it does not answer"};
  if (!answer->view()["ready"])
    return daemon::ConnectError{false, answer->view()["error"].string()};
  return line;
}

std::unique_ptr<ShellRequest> delegated_request(io::Loop& loop, daemon::ControlClient line,
                                                const ShellOptions& options, Output& output,
                                                std::function<void()> instead) {
  return std::make_unique<DelegatedRequest>(loop, std::move(line), options, output,
                                            std::move(instead));
}

}  // namespace mcpkeep::app
