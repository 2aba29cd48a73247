// The log on stderr. A thread of its own writes it, so that a reader who is slow or gone stalls no
// call: past a bound, records are dropped and counted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "base/pinned.hpp"
#include "cli/command.hpp"
#include "cli/writer_thread.hpp"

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

// A sink that writes at once and without a thread, and drops what does not fit into stderr.
Log::Sink nonblocking_sink(LogStyle style);

class StderrLog : Pinned {
 public:
  explicit StderrLog(LogStyle style);

  Log log() const;

 private:
  LogStyle style_;
  mutable WriterThread writer_;
};

}  // namespace mcpkeep::app
