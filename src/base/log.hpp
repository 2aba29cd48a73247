// The log. It only hands records to a sink: the library prints nothing. Loop thread only.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>

namespace mcpkeep {

enum class Level { debug, info, warn, error };

std::string_view name_of(Level level);

// Both texts are printable and hold no line break.
struct LogRecord {
  Level level;
  std::string server;  // empty when the record is about no one server
  std::string message;
};

class Log {
 public:
  using Sink = std::function<void(const LogRecord&)>;

  Log() = default;  // silent
  Log(Level threshold, Sink sink) : threshold_(threshold), sink_(std::move(sink)) {}

  // A log whose records name `server`.
  Log about(std::string server) const;

  bool enabled(Level level) const { return level >= threshold_ && sink_ != nullptr; }

  template <typename... Args>
  void operator()(Level level, fmt::format_string<Args...> format, Args&&... args) const {
    if (enabled(level)) write(level, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  void write(Level level, std::string_view message) const;

  Level threshold_ = Level::info;
  Sink sink_;
  std::string server_;
};

}  // namespace mcpkeep
