#include "shell/delegated.hpp"

#include "cli/command.hpp"
#include "shell/messages.hpp"
#include "wire/lines.hpp"

namespace mcpkeep::app {
namespace {

class DelegatedJob final : public Job, wire::LineFramer::Sink {
 public:
  DelegatedJob(io::Loop& loop, daemon::Line line, const Assignment& assignment, Audience& audience,
               std::function<void()> instead)
      : loop_(loop),
        assignment_(assignment),
        audience_(audience),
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
    is_interrupted_ ? audience_.finish(exit_failure) : instead_.soon();
  }

  void read() {
    const auto bytes = loop_.read(socket_->fd());
    if (!bytes) return on_lost();
    socket_->wait_readable();
    framer_.feed(*bytes);
  }

  void on_line(std::string_view line) override {
    const json::View object = json::View::trusted(line);
    if (line.starts_with(R"({"say")")) return repeat_saying(object, audience_);
    if (object["error"]) return give_back();
    socket_.reset();
    audience_.finish(static_cast<int>(object["code"].integer().value_or(exit_failure)));
  }

  void on_dropped_line(const wire::DroppedLine&) override {}  // there is no limit

  void on_lost() {
    socket_.reset();
    const bool is_call = assignment_.kind == Assignment::Kind::call;
    Failure failure{FailureKind::disconnected,
                    assignment_.server ? "was lost: mcpkeep's daemon has ended"
                                       : "The servers were lost: mcpkeep's daemon has ended",
                    is_call ? Stage::call : Stage::list, is_call};
    failure.server = assignment_.server.value_or("");
    const std::string object = tell_failure(audience_, std::move(failure));
    if (assignment_.json)
      audience_.say(Audience::Say::json, assignment_.server ? object : '[' + object + ']');
    audience_.finish(exit_failure);
  }

  io::Loop& loop_;
  const Assignment& assignment_;
  Audience& audience_;
  std::string unread_;  // what follows "ready" unasked is a refusal
  bool is_interrupted_ = false;
  Budget budget_{SIZE_MAX};
  wire::LineFramer framer_{SIZE_MAX / 4, budget_, *this};
  std::optional<io::Watch> socket_;
  Timer instead_;
};

}  // namespace

Result<daemon::Line, daemon::NoLine> offer_to_daemon(const Assignment& assignment,
                                                     const config::Recipe& recipe) {
  auto line = daemon::running_daemon(recipe.caller.environment);
  if (!line) return line;
  if (!can_be_read_again(recipe)) return daemon::NoLine{false, "the config comes from a pipe"};
  const auto answer = line->send(encode_job(assignment, recipe))
                          ? line->receive(daemon::config_patience)
                          : std::nullopt;
  if (!answer) return daemon::NoLine{line->has_ended(), "it does not answer"};
  if (!answer->view()["ready"]) return daemon::NoLine{false, answer->view()["error"].string()};
  return line;
}

std::unique_ptr<Job> delegated_job(io::Loop& loop, daemon::Line line, const Assignment& assignment,
                                   Audience& audience, std::function<void()> instead) {
  return std::make_unique<DelegatedJob>(loop, std::move(line), assignment, audience,
                                        std::move(instead));
}

}  // namespace mcpkeep::app
