// What a request reader makes of some bytes, as text. Shared with the fuzz target.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "http/server/reader.hpp"

namespace mcpkeep::http {

struct Transcript {
  Transcript(const Limits& limits, Budget& budget)
      : reader(limits, budget, [this] { events.emplace_back("shed"); }) {}

  void feed(std::string_view piece) {
    unread += piece;
    std::string_view rest = unread;
    while (!refused && step(rest)) continue;
    unread.erase(0, unread.size() - rest.size());
  }

  bool step(std::string_view& rest) {
    const Request& request = reader.request();
    switch (reader.read(rest)) {
      case RequestReader::Step::more: return false;
      case RequestReader::Step::head: break;
      case RequestReader::Step::complete:
        events.push_back(fmt::format("{} {} {}|{}|{}", request.method, request.target,
                                     request.keep_alive ? "keep" : "close", request.fields,
                                     request.body));
        reader.next();
        break;
      case RequestReader::Step::refused:
        events.push_back(std::to_string(reader.refusal().status));
        refused = true;
        break;
    }
    return true;
  }

  std::vector<std::string> events;
  std::string unread;
  bool refused = false;
  RequestReader reader;
};

// The bytes arrive as `first` of them, and then in pieces of `piece`.
inline std::vector<std::string> read_in_pieces(std::string_view bytes, const Limits& limits,
                                               std::size_t first, std::size_t piece) {
  Budget budget(limits.max_buffer_bytes);
  Transcript transcript(limits, budget);
  transcript.feed(bytes.substr(0, first));
  for (std::size_t at = first; at < bytes.size(); at += piece) {
    transcript.feed(bytes.substr(at, piece));
  }
  return transcript.events;
}

}  // namespace mcpkeep::http
