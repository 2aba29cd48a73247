// A thread that writes to stdout and stderr in the order given, so that a reader who is slow or
// gone blocks only this thread.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "base/clock.hpp"
#include "base/once.hpp"
#include "base/pinned.hpp"

namespace mcpkeep::app {

class WriterThread : Pinned {
 public:
  // Returns the line that reports dropped lines. It is called on the thread.
  using DropNotice = std::function<std::string(std::size_t dropped)>;

  // The destructor waits up to `last_wait` for unwritten output, and then abandons it.
  explicit WriterThread(Duration last_wait = {}, DropNotice drop_notice = {});
  ~WriterThread();

  void write(int fd, std::string bytes);
  // Writes a line to stderr, or drops and counts it if the thread is behind.
  void write_or_drop(std::string line);
  // Whether so much is unwritten that output which can be spared should be dropped.
  bool is_behind() const;
  // Calls `done`, on any thread, once everything has been written. A later call replaces `done`.
  void when_written(Once<> done);
  // The errno value with which stdout failed, or 0. After a failure, stdout gets nothing more.
  int output_error() const;

 private:
  struct Queue;

  Duration last_wait_;
  // Shared with the thread, which is left running if a reader still blocks it at the end.
  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

}  // namespace mcpkeep::app
