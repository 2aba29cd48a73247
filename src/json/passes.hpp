// The loops that run over every byte of a large value, in one version for each kind of CPU. All
// versions give the same results and read nothing outside the text. Private to this layer and its
// tests; there is no state, so any thread may call them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mcpkeep::json {

struct CheckedString {
  enum class Stop : char { quote, control_character, bad_escape, end_of_text };

  std::size_t length = 0;  // of what comes before the stop
  Stop stop = Stop::quote;
  bool has_bad_utf8 = false;
  bool has_lone_surrogate = false;

  bool operator==(const CheckedString&) const = default;
};

struct Passes {
  std::string_view name;

  // Of any bytes.
  CheckedString (*check_string)(std::string_view after_quote);
  void (*append_escaped)(std::string& out, std::string_view bytes);

  // Of text that starts with a valid value of that kind.
  std::size_t (*string_length)(std::string_view text);
  std::size_t (*container_length)(std::string_view text);

  // Of one valid value, and of the inside of one valid string.
  void (*append_compact)(std::string& out, std::string_view value);
  void (*append_unescaped)(std::string& out, std::string_view escaped);
};

extern const Passes portable_passes;

// Null if this CPU lacks the instructions.
const Passes* avx2_passes();

inline const Passes& fastest_passes() {
  static const Passes* const vectorised = avx2_passes();
  return vectorised != nullptr ? *vectorised : portable_passes;
}

}  // namespace mcpkeep::json
