#include "base/log.hpp"

#include "base/text.hpp"

namespace mcpkeep {

std::string_view name_of(Level level) {
  switch (level) {
    case Level::debug: return "debug";
    case Level::info: return "info";
    case Level::warn: return "warn";
    case Level::error: return "error";
  }
  return {};
}

Log Log::about(std::string server) const {
  Log log = *this;
  log.server_ = std::move(server);
  return log;
}

void Log::write(Level level, std::string_view message) const {
  constexpr std::size_t longest_message = 16384;
  sink_({level, printable_line(server_), printable_line(shortened(message, longest_message))});
}

}  // namespace mcpkeep
