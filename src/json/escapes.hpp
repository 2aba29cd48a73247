// JSON's escapes as tables, in both directions: text that is full of them defeats a switch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace mcpkeep::json {

// Eight bytes, so that one store writes any of them.
struct Escape {
  std::array<char, 7> bytes;
  std::uint8_t size;

  std::string_view text() const { return {bytes.data(), size}; }
};

// For a control character, a quote or a backslash.
inline const Escape& escape_of(char c) {
  static constexpr auto table = [] {
    constexpr std::string_view hex = "0123456789abcdef";
    std::array<Escape, '\\' + 1> escapes{};
    for (std::size_t i = 0; i < 0x20; ++i) {
      escapes[i] = {{'\\', 'u', '0', '0', hex[i / 16], hex[i % 16]}, 6};
    }
    for (const std::string_view pair : {"\"\"", "\\\\", "\nn", "\rr", "\tt"}) {
      escapes[static_cast<unsigned char>(pair[0])] = {{'\\', pair[1]}, 2};
    }
    return escapes;
  }();
  return table[static_cast<unsigned char>(c)];
}

// What a backslash and `letter` stand for, or NUL if the two are no whole escape.
inline char short_escape_value(char letter) {
  static constexpr auto table = [] {
    std::array<char, 256> values{};
    for (const std::string_view pair : {"\"\"", "\\\\", "//", "b\b", "f\f", "n\n", "r\r", "t\t"}) {
      values[static_cast<unsigned char>(pair[0])] = pair[1];
    }
    return values;
  }();
  return table[static_cast<unsigned char>(letter)];
}

}  // namespace mcpkeep::json
