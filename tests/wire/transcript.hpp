// A framer whose events are written down, for the tests and the fuzz target.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "wire/lines.hpp"

namespace mcpkeep::wire {

inline std::string describe(Message::Kind kind, json::View id) {
  switch (kind) {
    case Message::Kind::request: return fmt::format("request {}", id.text());
    case Message::Kind::reply: return fmt::format("reply {}", id.text());
    case Message::Kind::notification: return "notification";
    case Message::Kind::none: break;
  }
  return "none";
}

inline std::string describe(const Sniffed& message) {
  return describe(message.kind, message.id.view());
}

struct Transcript final : LineFramer::Sink {
  Transcript(std::size_t max_line_bytes, Budget& budget) : framer(max_line_bytes, budget, *this) {}

  void on_line(std::string_view line) override { events.emplace_back(line); }
  void on_dropped_line(const DroppedLine& line) override {
    const bool too_long = line.cause == DroppedLine::Cause::too_long;
    events.push_back(fmt::format("{} {}, {}: {}", too_long ? "too long" : "no memory", line.size,
                                 describe(line.message), line.start));
  }

  std::vector<std::string> events;
  LineFramer framer;
};

}  // namespace mcpkeep::wire
