#include "config/encoding.hpp"

#include <cstddef>

#include "base/text.hpp"

namespace mcpkeep::config {
namespace {

using namespace std::string_view_literals;

struct Units {
  std::size_t width;
  bool big_endian = false;
};

// Without a mark, the zero bytes of the first character tell: every format here opens with ASCII.
Units units_of(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return {4};
  if (bytes.starts_with("\xFF\xFE")) return {2};
  if (bytes.starts_with("\xFE\xFF")) return {2, true};
  if (bytes.size() < 2) return {1};
  if (bytes[0] == '\0') return {bytes[1] == '\0' ? 4U : 2U, true};
  if (bytes[1] == '\0') return {bytes.substr(2).starts_with("\0\0"sv) ? 4U : 2U};
  return {1};
}

char32_t unit_at(std::string_view bytes, std::size_t at, Units units) {
  char32_t value = 0;
  for (std::size_t i = 0; i < units.width; ++i) {
    const std::size_t place = units.big_endian ? i : units.width - 1 - i;
    value = value << 8 | static_cast<unsigned char>(bytes[at + place]);
  }
  return value;
}

std::string from_units(std::string_view bytes, Units units) {
  std::string text;
  text.reserve(bytes.size() / units.width);
  for (std::size_t at = 0; at + units.width <= bytes.size(); at += units.width) {
    char32_t c = unit_at(bytes, at, units);
    if (units.width == 2 && c >= 0xD800 && c < 0xDC00 && at + 4 <= bytes.size()) {
      if (const char32_t low = unit_at(bytes, at + 2, units); low >= 0xDC00 && low <= 0xDFFF) {
        c = 0x10000 + ((c - 0xD800) << 10) + (low - 0xDC00);
        at += 2;
      }
    }
    if (c > 0x10FFFF || (c >= 0xD800 && c <= 0xDFFF)) {
      text += '\xFF';  // not UTF-8 either, so the damage is reported where it matters
    } else {
      append_utf8(text, c);
    }
  }
  if (bytes.size() % units.width != 0) text += '\xFF';
  return text;
}

void unify_line_ends(std::string& text) {
  std::size_t end = text.find('\r');
  if (end == std::string::npos) return;
  for (std::size_t at = end; at < text.size(); ++at) {
    if (text[at] != '\r') {
      text[end++] = text[at];
    } else if (text[at + 1] != '\n') {
      text[end++] = '\n';
    }
  }
  text.resize(end);
}

}  // namespace

std::string decoded(std::string bytes) {
  if (const Units units = units_of(bytes); units.width > 1) bytes = from_units(bytes, units);
  // A tool that does not know the mark can add a second one.
  std::size_t start = 0;
  while (std::string_view(bytes).substr(start).starts_with(byte_order_mark)) {
    start += byte_order_mark.size();
  }
  bytes.erase(0, start);
  // DOS editors end a file with Ctrl-Z, and an interrupted write can leave it padded with NULs.
  bytes.resize(bytes.find_last_not_of("\x1A\0"sv) + 1);
  unify_line_ends(bytes);
  return bytes;
}

std::size_t invisible_length(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return 0;
  for (const std::string_view space : {"\xC2\xA0", "\xE2\x80\x8B", "\xE2\x80\xAF"}) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

}  // namespace mcpkeep::config
