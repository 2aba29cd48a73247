#include "daemon/client/stdio_proxy.hpp"

#include "base/text.hpp"
#include "front/mcp/stdio.hpp"

namespace mcpkeep::daemon {
namespace {

// A daemon that dies again and again is started no more often than this, but for a new request.
constexpr Duration reconnection_gap{1000};
constexpr Duration leaving_timeout{10'000};

void add_line(std::string& lines, std::string_view line, wire::LineFramer& framer) {
  if (lines.capacity() <= line.size() && lines.empty()) {
    lines = framer.keep(line);
  } else {
    lines += line;
  }
  lines += '\n';
}

Result<Attached, NotAttached> attach_on(Result<ControlClient, ConnectError> line,
                                        const Attachment& attachment, bool& is_gone) {
  is_gone = !line && line.error().is_gone;
  if (!line) return NotAttached{NotAttached::Cause::no_daemon, line.error().reason};
  const bool is_sent = line->send(encode(attachment));
  const auto answer = is_sent ? line->receive(config_timeout) : std::nullopt;
  is_gone = !is_sent || line->has_ended();
  if (!answer) return NotAttached{NotAttached::Cause::no_daemon, "it does not answer"};
  if (const json::View error = answer->view()["error"])
    return NotAttached{NotAttached::Cause::bad_config, error.string()};
  std::vector<Fd> pipes = line->take_handed();
  if (pipes.size() != 2)
    return NotAttached{NotAttached::Cause::no_daemon, "its pipes did not arrive"};
  const auto limit = answer->view()["max_message_bytes"].integer();
  return Attached{std::move(pipes[0]), std::move(pipes[1]),
                  static_cast<std::size_t>(limit.value_or(1))};
}

}  // namespace

Result<Attached, NotAttached> attach(const Attachment& attachment) {
  // One that is just leaving may still have taken the connection.
  constexpr int attempts = 3;
  for (int attempt = 1;; ++attempt) {
    bool is_gone = false;
    auto attached =
        attach_on(started_daemon(attachment.load_request.caller.environment), attachment, is_gone);
    if (attached || !is_gone || attempt == attempts) return attached;
  }
}

StdioProxy::StdioProxy(io::Loop& loop, Attachment attachment, Attached attached, Fd input,
                       Fd output, Log::Sink log)
    : loop_(loop),
      attachment_(std::move(attachment)),
      log_(std::move(log)),
      limits_{.max_message_bytes = attached.max_message_bytes},
      editor_framer_(limits_.max_message_bytes, budget_, editor_lines_),
      input_(std::in_place, loop, std::move(input), [this] { read_editor(); }),
      output_(std::in_place, loop, std::move(output), nullptr, [this] { flush_editor(); }),
      reconnection_(loop.clock(), [this] {
        if (!replies_ && !reconnect()) resume();
      }) {
  editor_lines_.take = [this](std::string_view line) { add_line(batch_, line, editor_framer_); };
  editor_lines_.drop = [this](const wire::DroppedLine& line) { refuse(line); };
  daemon_lines_.take = [this](std::string_view line) { on_daemon_line(line); };
  daemon_lines_.drop = [](const wire::DroppedLine&) {};  // it has no limit
  adopt(std::move(attached));
}

// Having a daemon

void StdioProxy::adopt(Attached attached) {
  daemon_is_leaving_ = false;
  daemon_framer_.emplace(SIZE_MAX / 4, budget_, daemon_lines_);
  replies_.emplace(loop_, std::move(attached.replies), [this] {
    if (!read_daemon()) on_lost();
  });
  requests_.emplace(loop_, std::move(attached.requests), nullptr, [this] { flush_daemon(); });
  to_daemon_.push(replay_.replay());
  flush_daemon();
}

bool StdioProxy::reconnect() {
  attachment_.questions = replay_.last_question();
  auto attached = attach(attachment_);
  if (!attached && attached.error().cause == NotAttached::Cause::no_daemon) {
    log_({Level::warn, {}, "serving without the daemon: " + attached.error().message});
    bool is_gone = false;
    attached = attach_on(private_daemon(attachment_.load_request.caller.environment), attachment_,
                         is_gone);
  }
  if (attached) {
    adopt(std::move(*attached));
    return true;
  }
  log_({Level::error, {}, printable_line(attached.error().message)});
  for (const std::string_view line : split(batch_, '\n')) replay_.on_sent(line);
  batch_.clear();
  tell_editor(replay_.fail_all(loss("cannot be reached: " + attached.error().message, false)));
  return false;
}

// It takes no more requests, but may still have replies to give.
void StdioProxy::await_end() {
  requests_.reset();
  to_daemon_.clear();
  if (!wait_timeout_.running()) wait_timeout_.start(leaving_timeout);
}

void StdioProxy::on_lost() {
  // Its last replies may still be in the pipe.
  while (io::wait_until_ready(replies_->fd(), io::Readiness::to_read, {}) && read_daemon())
    continue;
  wait_timeout_.stop();
  requests_.reset();
  replies_.reset();
  daemon_framer_.reset();
  to_daemon_.clear();
  if (!input_)
    return tell_editor(replay_.fail_all(loss("was not waited for: the input has ended", true)));

  if (!daemon_is_leaving_) log_({Level::warn, {}, "the daemon has died, and its servers with it"});
  tell_editor(replay_.on_lost(loss("was lost: mcpkeep's daemon has ended", true)));
  if (!batch_.empty()) {
    send_batch();
    return resume();
  }
  // One that was told to stop stays away until there is something to ask it.
  if (daemon_is_leaving_ && !replay_.has_open_requests()) return;
  const Time now = loop_.clock().now();
  reconnection_.start_at(std::max(now, std::exchange(last_loss_, now) + reconnection_gap));
}

Failure StdioProxy::loss(std::string reason, bool may_have_run) const {
  Failure failure{FailureKind::disconnected, std::move(reason), Stage::call, may_have_run};
  const auto& wrapped = attachment_.load_request.wrapped;
  failure.server = (wrapped ? wrapped->name : attachment_.server).value_or("");
  if (may_have_run && input_) failure.next = "The next call starts it again.";
  return failure;
}

// From the editor

void StdioProxy::read_editor() {
  const auto bytes = loop_.read(input_->fd());
  editor_framer_.feed(bytes.value_or("\n"));
  width_.on_passing(std::max(editor_framer_.pending().size(), batch_.size()));
  send_batch();
  if (!bytes && !replies_ && replay_.has_open_requests()) reconnect();
  // The end of input is read again once the batch has gone.
  if (!bytes && batch_.empty()) input_.reset();
  resume();
}

// Whoever waits for a message that cannot be read, the editor or a server, gets the error.
void StdioProxy::refuse(const wire::DroppedLine& line) {
  const std::string reply =
      mcp_server::error_reply(line.message.id.view(), front::error_for(line, limits_).object()) +
      '\n';
  if (line.message.kind != wire::Message::Kind::reply) return tell_editor(reply);
  batch_ += reply;
}

// The first byte shows whether the daemon is still there. If it is not, nothing has been sent, and
// the next one gets it all.
void StdioProxy::send_batch() {
  if (batch_.empty()) return;
  if (replies_ && (daemon_is_leaving_ || !requests_)) return await_end();
  if (!replies_ && !reconnect()) return;
  std::optional<std::size_t> written = 0;
  if (to_daemon_.empty())
    written = requests_ ? io::write_to_pipe(requests_->fd(), batch_) : std::nullopt;
  if (!written && !std::exchange(was_batch_refused_, true)) return await_end();
  was_batch_refused_ = false;
  for (std::string_view rest = batch_; !rest.empty();) {
    const std::size_t end = rest.find('\n');
    replay_.on_sent(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  if (written == batch_.size() && batch_.capacity() <= io::largest_read) return batch_.clear();
  to_daemon_.push(std::exchange(batch_, {}));
  to_daemon_.consume(written.value_or(0));
  flush_daemon();
}

void StdioProxy::flush_daemon() {
  const auto flushed = requests_ ? to_daemon_.flush(requests_->fd()) : io::Outbox::Flush::broken;
  if (flushed == io::Outbox::Flush::blocked) requests_->wait_writable();
  if (flushed == io::Outbox::Flush::broken) await_end();
  resume();
}

// From the daemon

bool StdioProxy::read_daemon() {
  const auto bytes = loop_.read(replies_->fd());
  if (!bytes) return false;
  daemon_framer_->feed(*bytes);
  width_.on_passing(daemon_framer_->pending().size());
  tell_editor(std::exchange(answers_, {}));
  return true;
}

void StdioProxy::on_daemon_line(std::string_view line) {
  if (line.starts_with(log_mark)) return log_(record_of(json::View::trusted(line.substr(1))));
  if (line.starts_with(leaving_mark)) {
    daemon_is_leaving_ = true;
    return;
  }
  if (replay_.on_received(line, answers_)) add_line(answers_, line, *daemon_framer_);
}

void StdioProxy::tell_editor(std::string lines) {
  const bool was_waiting = !to_editor_.empty();
  to_editor_.push(std::move(lines));
  was_waiting ? resume() : flush_editor();
}

void StdioProxy::flush_editor() {
  const io::Outbox::Flush flushed = to_editor_.flush(output_->fd());
  if (flushed == io::Outbox::Flush::broken) return loop_.stop();
  if (flushed == io::Outbox::Flush::blocked) output_->wait_writable();
  resume();
}

// Neither side is read while the other is behind. The daemon's own limits then apply.
void StdioProxy::resume() {
  if (input_ && to_daemon_.empty() && batch_.empty()) input_->wait_readable();
  if (replies_ && to_editor_.empty()) replies_->wait_readable();
  if (input_) return;
  if (to_daemon_.empty()) requests_.reset();
  if (!replies_ && to_editor_.empty()) loop_.stop();
}

}  // namespace mcpkeep::daemon
