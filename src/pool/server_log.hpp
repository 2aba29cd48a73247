// The latest of what a server has written to stderr, and of what we have logged about it.
#pragma once

#include <list>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"

namespace mcpkeep::pool {

struct LogEntry {
  Time time;
  std::optional<Level> level;  // of a record of ours; without it, the text is from stderr
  std::string text;            // one or more lines, masked but not yet printable, with no last LF
};

class ServerLog {
 public:
  static constexpr std::size_t capacity = 128 * kibibyte;

  const LogEntry& add(LogEntry entry) {
    bytes_ += size_of(entry);
    entries_.push_back(std::move(entry));
    for (; bytes_ > capacity && entries_.size() > 1; entries_.pop_front())
      bytes_ -= size_of(entries_.front());
    return entries_.back();
  }

  const std::list<LogEntry>& entries() const { return entries_; }

 private:
  static std::size_t size_of(const LogEntry& entry) { return sizeof entry + entry.text.size(); }

  std::list<LogEntry> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace mcpkeep::pool
