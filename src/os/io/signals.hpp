// Signals without handlers: nothing here changes what a signal does to other threads.
#pragma once

#include <csignal>
#include <functional>
#include <thread>

#include "os/io/loop.hpp"

namespace mcpkeep::io {

// While it lives, this thread's writes to a closed pipe fail with EPIPE and nothing more.
class WithoutSigpipe : Pinned {
 public:
  WithoutSigpipe();
  ~WithoutSigpipe();

 private:
  sigset_t before_{};
};

// Starts a thread on which every signal is blocked.
std::thread thread_without_signals(std::function<void()> body);

// Turns SIGINT and SIGTERM into calls on the loop. It is for programs, not for the library: every
// other thread must block them too. They stay blocked afterwards.
class StopSignals : Pinned {
 public:
  // SIGHUP too stops the program, unless there is `on_hangup` or it is being ignored.
  StopSignals(Loop& loop, std::function<void(int signal)> on_signal,
              std::function<void()> on_hangup = {});

 private:
  void on_readable();

  std::function<void(int)> on_signal_;
  std::function<void()> on_hangup_;
  Watch watch_;
};

}  // namespace mcpkeep::io
