#include "config/syntax/encoding.hpp"

#include <algorithm>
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

void append_unit(std::string& bytes, char32_t unit, Units units) {
  for (std::size_t i = 0; i < units.width; ++i) {
    bytes += static_cast<char>(unit >> 8 * (units.big_endian ? units.width - 1 - i : i));
  }
}

void append_encoded(std::string& bytes, std::string_view text, Units units) {
  if (units.width == 1) {
    bytes += text;
    return;
  }
  while (!text.empty()) {
    const std::size_t length = std::max<std::size_t>(utf8_length(text), 1);
    char32_t c = static_cast<unsigned char>(text.front()) & (length == 1 ? 0xFF : 0x7F >> length);
    for (const char more : text.substr(1, length - 1)) c = c << 6 | (more & 0x3F);
    text.remove_prefix(length);
    if (units.width == 2 && c >= 0x10000) {
      append_unit(bytes, 0xD800 + ((c - 0x10000) >> 10), units);
      c = 0xDC00 + (c & 0x3FF);
    }
    append_unit(bytes, c, units);
  }
}

// Walks the bytes and their decoded text side by side.
class EncodedCursor {
 public:
  explicit EncodedCursor(std::string_view bytes) : bytes_(bytes), units_(units_of(bytes)) {
    std::string mark;
    append_encoded(mark, byte_order_mark, units_);
    while (bytes_.substr(at_).starts_with(mark)) at_ += mark.size();
  }

  // The place in the bytes of an offset in the text. Offsets must not fall from call to call.
  std::size_t seek(std::size_t offset) {
    while (offset_ < offset && at_ + units_.width <= bytes_.size()) {
      const char32_t c = unit(at_);
      const char32_t next = unit(at_ + units_.width);
      const bool is_pair = units_.width == 2 && c >> 10 == 0x36 && next >> 10 == 0x37;
      at_ += (is_pair || (c == '\r' && next == '\n') ? 2 : 1) * units_.width;
      offset_ += is_pair ? 4 : decoded_length(c);
    }
    return at_;
  }

  std::string_view line_end() const {
    for (std::size_t at = 0; at < bytes_.size() && unit(at) != '\n'; at += units_.width) {
      if (unit(at) == '\r') return unit(at + units_.width) == '\n' ? "\r\n" : "\r";
    }
    return "\n";
  }

 private:
  char32_t unit(std::size_t at) const {
    return at + units_.width <= bytes_.size() ? unit_at(bytes_, at, units_) : 0;
  }

  std::size_t decoded_length(char32_t c) const {
    if (units_.width == 1 || c < 0x80 || c > 0x10FFFF || (c >= 0xD800 && c <= 0xDFFF)) return 1;
    return c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
  }

  std::string_view bytes_;
  Units units_;
  std::size_t at_ = 0;
  std::size_t offset_ = 0;
};

}  // namespace

std::string edited(std::string_view bytes, std::vector<Edit> edits) {
  std::ranges::sort(edits, {}, [](const Edit& edit) { return std::pair(edit.from, edit.to); });
  const Units units = units_of(bytes);
  EncodedCursor cursor(bytes);
  const std::string_view line_end = cursor.line_end();
  std::string result;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    result += bytes.substr(copied, cursor.seek(edit.from) - copied);
    std::string text;
    for (const char& c : edit.text) text += c == '\n' ? line_end : std::string_view(&c, 1);
    append_encoded(result, text, units);
    copied = cursor.seek(edit.to);
  }
  return result.append(bytes.substr(copied));
}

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

}  // namespace mcpkeep::config
