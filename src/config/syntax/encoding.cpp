#include "config/syntax/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "os/charset.hpp"

namespace mcpkeep::config {
namespace {

using namespace std::string_view_literals;

// The mark of UTF-32LE starts with that of UTF-16LE, so it comes first.
constexpr std::pair<std::string_view, const char*> marked_encodings[] = {
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE", "UTF-16LE"},
    {"\xFE\xFF", "UTF-16BE"}};

// Null stands for UTF-8.
const char* encoding_of(std::string_view bytes) {
  for (const auto& [mark, encoding] : marked_encodings) {
    if (bytes.starts_with(mark)) return encoding;
  }
  return nullptr;
}

// An editor that does not know the byte order mark can add a second one.
std::size_t length_of_marks(std::string_view text) {
  std::size_t length = 0;
  while (text.substr(length).starts_with(byte_order_mark)) length += byte_order_mark.size();
  return length;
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

std::string_view first_line_end(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  return text.starts_with("\r\n") ? "\r\n" : text.starts_with('\r') ? "\r" : "\n";
}

std::string edited_utf8(std::string_view text, std::vector<Edit> edits) {
  std::ranges::sort(edits, {}, [](const Edit& edit) { return std::pair(edit.from, edit.to); });
  // The edits count neither the marks nor the CR of a CR LF.
  auto position_of = [text, at = length_of_marks(text),
                      counted = std::size_t{0}](std::size_t offset) mutable {
    for (; counted < offset && at < text.size(); ++counted)
      at += text.substr(at).starts_with("\r\n") ? 2 : 1;
    return at;
  };
  const std::string_view line_end = first_line_end(text);
  std::string result;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    result += text.substr(copied, position_of(edit.from) - copied);
    for (const char& c : edit.text) result += c == '\n' ? line_end : std::string_view(&c, 1);
    copied = position_of(edit.to);
  }
  return result.append(text.substr(copied));
}

}  // namespace

Result<std::string, SyntaxError> decoded(std::string bytes) {
  const char* const encoding = encoding_of(bytes);
  auto [text, is_whole] = encoding != nullptr ? convert_text(bytes, encoding, "UTF-8")
                                              : Converted{std::move(bytes), true};
  text.erase(0, length_of_marks(text));
  // DOS editors end a file with Ctrl-Z, and an interrupted write can leave it padded with NULs.
  text.resize(text.find_last_not_of("\x1A\0"sv) + 1);
  unify_line_ends(text);
  std::size_t valid = 0;
  while (text[valid] != '\0') {
    const std::size_t length = utf8_length(std::string_view(text).substr(valid));
    if (length == 0) break;
    valid += length;
  }
  if (is_whole && valid == text.size()) return std::move(text);
  const std::string cause =
      !is_whole ? fmt::format("the text is not the {} that its byte order mark says", encoding)
      : text[valid] == '\0' ? "the text holds a NUL, as UTF-16 without a byte order mark does"
                            : "the text is not UTF-8";
  return SyntaxError{json::position_of(text, valid), cause + "; save the file as UTF-8"};
}

std::string edited(std::string_view bytes, std::vector<Edit> edits) {
  const char* const encoding = encoding_of(bytes);
  if (encoding == nullptr) return edited_utf8(bytes, std::move(edits));
  const std::string text = convert_text(bytes, encoding, "UTF-8").bytes;
  return convert_text(edited_utf8(text, std::move(edits)), "UTF-8", encoding).bytes;
}

std::size_t invisible_length(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return 0;
  for (const std::string_view space : {"\xC2\xA0", "\xE2\x80\x8B", "\xE2\x80\xAF"}) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

}  // namespace mcpkeep::config
