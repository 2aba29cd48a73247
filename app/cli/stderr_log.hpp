// The log on stderr. A thread of its own writes it, so that a reader who is slow or gone stalls no
// call: past a bound, records are dropped and counted.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/log.hpp"
#include "base/pinned.hpp"
#include "cli/command.hpp"

namespace mcpkeep::app {

struct LogStyle {
  Level level;
  bool json = false;
};

struct LogOptions {
  std::optional<std::string> level;
  std::optional<std::string> format;

  void describe(std::vector<Option>& options, Level by_default);
  // The error is one of usage.
  Result<LogStyle> style(Level by_default) const;
};

// Writes at once and without a thread, but drops a record for which stderr has no room.
Log::Sink impatient_sink(LogStyle style);

class StderrLog : Pinned {
 public:
  explicit StderrLog(LogStyle style);
  // Waits a moment for what is unwritten.
  ~StderrLog();

  Log log() const;

 private:
  struct Queue;

  LogStyle style_;
  // Shared with the thread, which is left behind if stderr is blocked at the end.
  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

}  // namespace mcpkeep::app
