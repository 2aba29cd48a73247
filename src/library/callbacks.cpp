#include "library/callbacks.hpp"

#include "base/text.hpp"

namespace mcpkeep::library {

static_assert(static_cast<int>(Level::error) == static_cast<int>(v1::LogEntry::Level::error));

void Callbacks::attach(Clock& clock) {
  timer_.emplace(clock, [this] { run(); });
  timer_->soon();
}

void Callbacks::add(std::function<void()> callback) {
  due_.push_back(std::move(callback));
  if (timer_) timer_->soon();
}

// Those that are added meanwhile wait for the next turn, so they cannot starve the servers.
void Callbacks::run() {
  for (std::size_t count = due_.size(); count > 0; --count) {
    const std::function<void()> callback = std::move(due_.front());
    due_.pop_front();
    try {
      callback();
    } catch (const std::exception& error) {
      report(error.what());
    } catch (...) {
      report("something that is no std::exception");
    }
  }
}

void Callbacks::report(std::string_view thrown) const {
  if (!on_log_) return;
  try {
    on_log_({v1::LogEntry::Level::error, {}, "a callback threw: " + printable_line(thrown)});
  } catch (...) {  // NOLINT(bugprone-empty-catch): nobody is left to tell
  }
}

Log Callbacks::log(v1::LogEntry::Level threshold) {
  if (!on_log_) return {};
  return {
      static_cast<Level>(threshold), [this](const LogRecord& record) {
        add([this, record] {
          on_log_({static_cast<v1::LogEntry::Level>(record.level), record.server, record.message});
        });
      }};
}

}  // namespace mcpkeep::library
