// What an EventFramer makes of some bytes, as text.
#pragma once

#include <string>
#include <vector>

#include "wire/events.hpp"

namespace mcpkeep::wire {

struct EventTranscript final : EventFramer::Sink {
  EventTranscript(std::string_view bytes, std::size_t limit, std::size_t piece) {
    Budget budget(SIZE_MAX);
    EventFramer framer(limit, budget, bookmark, *this);
    for (std::size_t at = 0; at < bytes.size(); at += piece) framer.feed(bytes.substr(at, piece));
  }

  void on_event(std::string_view type, std::string_view data) override {
    events.push_back(std::string(type) + "|" + std::string(data) + "|" + bookmark.last_id);
  }
  void on_dropped_event(const DroppedLine& data) override {
    events.push_back("dropped " + std::to_string(data.size) + " id " + data.message.id.text());
  }

  Bookmark bookmark;
  std::vector<std::string> events;
};

}  // namespace mcpkeep::wire
