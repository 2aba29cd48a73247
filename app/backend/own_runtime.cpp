#include "backend/own_runtime.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "os/fd.hpp"

namespace mcpkeep::app {
namespace {

using namespace std::chrono_literals;

// How long to wait beyond the longest stop_grace_ms. Only a process that SIGKILL cannot end takes
// this long.
constexpr Duration stop_margin = 10s;
// `timeout` and `npm run` deliver one signal twice, so a second signal forces an exit only after
// the servers have had this long to stop.
constexpr Duration repeats_ignored = 3s;
// After a signal, how long a reader who has stopped reading is waited for.
constexpr Duration last_output = 500ms;

}  // namespace

// What goes wrong with a server is reported by the command, so its log would only repeat that.
Log command_log(bool verbose, std::function<void(std::string_view)> mention) {
  return {verbose ? Level::debug : Level::warn,
          [mention = std::move(mention), verbose](const LogRecord& record) {
            if (record.server.empty()) {
              mention("mcpkeep: " + record.message);
            } else if (verbose) {
              mention(fmt::format("mcpkeep: [{}] {}", record.server, record.message));
            }
          }};
}

OwnRuntime::OwnRuntime(const Invocation& invocation, const config::Config& config, Options options)
    : options_(options),
      console_(invocation.process_context.environment),
      runtime_({config.limits,
                command_log(options.verbose, std::bind_front(&Console::mention, &console_)),
                options.use_cache
                    ? runtime::default_cache_folder(invocation.process_context.environment)
                    : "",
                invocation.original_open_files}),
      signals_(runtime_.loop(), [this](int signal) { on_signal(signal); }),
      servers_deadline_(context().clock, [this] { on_servers_ended(); }),
      output_deadline_(context().clock, [this] { runtime_.loop().stop(); }) {
  for (const config::Server& server : config.servers) {
    longest_stop_ = std::max(longest_stop_, server.stop_grace);
  }
}

int OwnRuntime::run(Once<int> interrupt) {
  interrupt_ = std::move(interrupt);
  runtime_.loop().run();
  console_.when_written({});
  if (signal_ != 0) return exit_for_signal(signal_);
  const int error = console_.output_error();
  if (code_ != 0 || error == 0) return code_.value_or(exit_failure);
  return error == EPIPE ? options_.exit_if_unread : options_.exit_if_unwritten;
}

void OwnRuntime::finish(int code) {
  if (code_) return;
  code_ = code;
  servers_deadline_.start(longest_stop_ + stop_margin);
  runtime_.close([this] { on_servers_ended(); });
}

void OwnRuntime::on_signal(int signal) {
  const Time now = context().clock.now();
  if (signal_ != 0) {
    if (now - signalled_at_ >= repeats_ignored) runtime_.loop().stop();
    return;
  }
  signal_ = signal;
  signalled_at_ = now;
  if (servers_ended_) return output_deadline_.start(last_output);
  servers_deadline_.start(longest_stop_ + stop_margin);
  if (!code_) interrupt_(signal);
}

void OwnRuntime::on_servers_ended() {
  if (std::exchange(servers_ended_, true)) return;
  if (signal_ != 0) output_deadline_.start(last_output);
  console_.when_written([this] { runtime_.loop().post([this] { on_written(); }); });
}

void OwnRuntime::on_written() {
  const int error = console_.output_error();
  if (error == 0 || error == EPIPE) {
    return runtime_.loop().stop();
  }
  console_.tell("mcpkeep: cannot write to stdout: " + errno_text(error));
  console_.when_written([this] { runtime_.loop().post([this] { runtime_.loop().stop(); }); });
}

Option verbose_option(bool& verbose) {
  return {"-v,--verbose", "", &verbose, "Log the servers' starts, messages and ends on stderr"};
}

}  // namespace mcpkeep::app
