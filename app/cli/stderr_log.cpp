#include "cli/stderr_log.hpp"

#include <unistd.h>

#include <climits>
#include <condition_variable>
#include <mutex>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "json/write.hpp"
#include "os/file.hpp"
#include "os/io/local_sockets.hpp"
#include "os/io/signals.hpp"

namespace mcpkeep::app {
namespace {

constexpr std::size_t most_unwritten = mebibyte;
constexpr Duration last_wait{100};

std::string line_of(const LogRecord& record, bool as_json) {
  if (!as_json) {
    return fmt::format("{} {:5} {}{}\n", utc_now(), name_of(record.level),
                       record.server.empty() ? "" : "[" + record.server + "] ", record.message);
  }
  json::Writer out;
  out.begin_object().key("time").string(utc_now()).key("level").string(name_of(record.level));
  if (!record.server.empty()) out.key("server").string(record.server);
  return out.key("message").string(record.message).end_object().take() + "\n";
}

}  // namespace

Log::Sink impatient_sink(LogStyle style) {
  return [style](const LogRecord& record) {
    if (record.level < style.level) return;
    const std::string line = line_of(record, style.json);
    // A pipe that has any room takes this much without blocking.
    for (std::string_view rest = line; !rest.empty();
         rest.remove_prefix(std::min<std::size_t>(rest.size(), PIPE_BUF))) {
      if (!io::wait_until_ready(STDERR_FILENO, io::Readiness::to_write, {}) ||
          write_all(STDERR_FILENO, rest.substr(0, PIPE_BUF)) != 0)
        return;
    }
  };
}

void LogOptions::describe(std::vector<Option>& options, Level by_default) {
  options.push_back({"--log-level", "LEVEL", &level,
                     fmt::format("debug, info, warn or error ({})", name_of(by_default))});
  options.push_back(
      {"--log-format", "FORMAT", &format, "text, or json for one object a line (text)"});
}

Result<LogStyle> LogOptions::style(Level by_default) const {
  if (format && format != "text" && format != "json") {
    return Error{"--log-format must be text or json, not " + quote(*format)};
  }
  for (const Level known : {Level::debug, Level::info, Level::warn, Level::error}) {
    if (level ? level == name_of(known) : known == by_default)
      return LogStyle{known, format == "json"};
  }
  return Error{"--log-level must be debug, info, warn or error, not " + quote(*level)};
}

struct StderrLog::Queue {
  void add(const LogRecord& record, bool as_json) {
    const std::string line = line_of(record, as_json);
    const std::lock_guard lock(mutex);
    if (unwritten.size() > most_unwritten) {
      ++dropped;
      return;
    }
    unwritten += line;
    changed.notify_all();
  }

  void write_until_ended(bool as_json) {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [this] { return ending || !unwritten.empty(); });
      if (unwritten.empty()) break;
      std::string bytes = std::exchange(unwritten, {});
      if (dropped > 0) {
        const std::string lost = counted(std::exchange(dropped, 0), "record");
        bytes +=
            line_of({Level::warn, {}, "dropped " + lost + ": the log is read too slowly"}, as_json);
      }
      lock.unlock();
      static_cast<void>(write_patiently(STDERR_FILENO, bytes));
      lock.lock();
    }
    ended = true;
    changed.notify_all();
  }

  std::mutex mutex;  // guards all below
  std::condition_variable changed;
  std::string unwritten;
  std::size_t dropped = 0;
  bool ending = false;
  bool ended = false;
};

StderrLog::StderrLog(LogStyle style)
    : style_(style),
      queue_(std::make_shared<Queue>()),
      thread_(io::thread_without_signals(
          [queue = queue_, style] { queue->write_until_ended(style.json); })) {}

StderrLog::~StderrLog() {
  std::unique_lock lock(queue_->mutex);
  queue_->ending = true;
  queue_->changed.notify_all();
  const bool ended = queue_->changed.wait_for(lock, last_wait, [this] { return queue_->ended; });
  lock.unlock();
  ended ? thread_.join() : thread_.detach();
}

Log StderrLog::log() const {
  return {style_.level, [queue = queue_.get(), as_json = style_.json](const LogRecord& record) {
            queue->add(record, as_json);
          }};
}

}  // namespace mcpkeep::app
