// The pieces of JSON's grammar that the scanner, the views and the writer share.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace mcpkeep::json {

inline bool is_space(char c) {
  return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

// The number of leading bytes that stand for themselves in a string: ASCII, and neither a control
// character, a quote nor a backslash.
[[gnu::always_inline]] inline std::size_t plain_run(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::size_t at = 0;
#ifdef __SSE2__
  // Every x86-64 has these. Compared with its sign, a byte that is not ASCII is below the space.
  for (; at + 16 <= text.size(); at += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i_u*>(text.data() + at));
    const auto marks = static_cast<unsigned>(_mm_movemask_epi8(
        _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) |
        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
    if (marks != 0) return at + std::countr_zero(marks);
  }
#endif
  for (; at + 8 <= text.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, 8);
    // Each term sets the top bit of a byte of its kind. A borrow can set more, but only above
    // such a byte.
    const std::uint64_t special =
        word | (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    const std::uint64_t marks = special & ones * 0x80;
    if (marks == 0) continue;
    if (std::endian::native == std::endian::little) return at + std::countr_zero(marks) / 8;
    break;
  }
  for (; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (c < 0x20 || c >= 0x80 || c == '"' || c == '\\') break;
  }
  return at;
}

// Most strings are keys and names, which end before a call of a faster loop would have paid.
inline constexpr std::size_t short_string_bytes = 64;

// The length of the valid string that `text` starts with, quotes included.
inline std::size_t string_length(std::string_view text) {
  for (std::size_t at = 1;; ++at) {
    at = text.find('"', at);
    std::size_t backslashes = 0;
    while (text[at - 1 - backslashes] == '\\') ++backslashes;
    if (backslashes % 2 == 0) return at + 1;
  }
}

struct UnicodeEscape {
  std::size_t length = 0;  // 6, 12 for a surrogate pair, or 0 if it is malformed
  char32_t code_point = 0;

  bool is_lone_surrogate() const { return code_point >= 0xD800 && code_point <= 0xDFFF; }
};

// Reads the `\uXXXX` that `text` starts with.
inline UnicodeEscape read_unicode_escape(std::string_view text) {
  const auto unit = [text](std::size_t at) {
    if (text.size() < at + 6 || text[at] != '\\' || text[at + 1] != 'u') return -1;
    int value = 0;
    for (const char c : text.substr(at + 2, 4)) {
      const int letter = (c | 0x20) - 'a';
      if (c >= '0' && c <= '9') {
        value = value * 16 + (c - '0');
      } else if (letter >= 0 && letter < 6) {
        value = value * 16 + 10 + letter;
      } else {
        return -1;
      }
    }
    return value;
  };
  const int high = unit(0);
  if (high < 0) return {};
  if (high >= 0xD800 && high < 0xDC00) {
    if (const int low = unit(6); low >= 0xDC00 && low <= 0xDFFF) {
      return {12, static_cast<char32_t>(0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00))};
    }
  }
  return {6, static_cast<char32_t>(high)};
}

}  // namespace mcpkeep::json
