// Finds the top-level id of a message that cannot be scanned, being too large or not quite JSON,
// so that its call fails at once instead of timing out. It is fed in pieces and keeps few bytes.
#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

#include "json/view.hpp"
#include "wire/message.hpp"

namespace mcpkeep::wire {

struct Sniffed {
  Message::Kind kind = Message::Kind::none;  // a request or a reply, only if that is certain
  json::Text id;
};

class Sniffer {
 public:
  void feed(std::string_view bytes);
  Sniffed verdict() const;

 private:
  enum class State { before, between_tokens, in_string, in_escape, after, hopeless };

  void step(char c);
  void keep(std::string_view bytes);
  void end_member();

  State state_ = State::before;
  std::size_t depth_ = 0;
  std::string key_;    // of the top-level member being read
  std::string token_;  // the start of its key or value
  // The start of each value that was met, in the order of `member_names`.
  std::array<std::string, std::size(member_names)> values_;
  bool has_others_ = false;
  bool has_garbled_key_ = false;
};

}  // namespace mcpkeep::wire
