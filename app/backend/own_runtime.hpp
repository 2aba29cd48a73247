// The runtime of a command that starts servers, reports and exits. It handles the console and
// signals, and ends with no process left and no output unwritten. Create whatever uses the runtime
// after this object, and destroy it first.
#pragma once

#include <functional>
#include <optional>

#include "base/once.hpp"
#include "base/signal.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "os/io/signals.hpp"
#include "runtime/runtime.hpp"

namespace mcpkeep::app {

class OwnRuntime : Pinned {
 public:
  struct Options {
    bool use_cache = true;
    bool verbose = false;  // the whole log goes to stderr
    // What replaces an exit code of 0 if stdout's reader has gone, or if stdout fails otherwise.
    int exit_if_unread = exit_for_signal(sigpipe);
    int exit_if_unwritten = exit_failure;
  };

  OwnRuntime(const Invocation& invocation, const config::Config& config, Options options);

  runtime::Runtime& runtime() { return runtime_; }
  const Context& context() const { return runtime_.context(); }
  Console& console() { return console_; }

  // Runs the loop until the end, and returns the exit code. `interrupt` is called for the first
  // SIGINT or SIGTERM that comes before `finish`, and must cause `finish` to be called.
  int run(Once<int> interrupt);

  // Ends the servers. The code of the first call becomes the exit code, unless a signal comes.
  void finish(int code);

 private:
  void on_signal(int signal);
  void on_servers_ended();
  void on_written();

  Options options_;
  Console console_;
  runtime::Runtime runtime_;
  io::StopSignals signals_;
  Once<int> interrupt_;
  Duration longest_stop_{};
  std::optional<int> code_;
  int signal_ = 0;
  Time signalled_at_;
  bool servers_ended_ = false;
  Timer servers_deadline_;
  Timer output_deadline_;
};

// The log of such a command, as lines for its stderr.
Log command_log(bool verbose, std::function<void(std::string_view)> mention);

// The option that sets `Options::verbose`.
Option verbose_option(bool& verbose);

}  // namespace mcpkeep::app
