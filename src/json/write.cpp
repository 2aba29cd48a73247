#include "json/write.hpp"

#include "base/text.hpp"
#include "json/lexical.hpp"
#include "json/passes.hpp"

namespace mcpkeep::json {
namespace {

// Moves one character that is not ASCII from `rest` to `out`.
void move_character(std::string& out, std::string_view& rest) {
  const std::size_t length = utf8_length(rest);
  out += length == 0 ? replacement_character : rest.substr(0, length);
  rest.remove_prefix(length == 0 ? 1 : length);
}

void move_bytes(std::string& out, std::string_view& rest, std::size_t count) {
  out += rest.substr(0, count);
  rest.remove_prefix(count);
}

}  // namespace

void append_escaped(std::string& out, std::string_view value) {
  if (value.size() <= short_string_bytes && plain_run(value) == value.size()) {
    out += value;
  } else {
    fastest_passes().append_escaped(out, value);
  }
}

void append_string(std::string& out, std::string_view value) {
  out += '"';
  append_escaped(out, value);
  out += '"';
}

void append_compact(std::string& out, View value) {
  const std::string_view text = value.text();
  // What follows a large value is nearly always a few closing bytes. Without room for them, the
  // string would double and the value be copied again.
  constexpr std::size_t large = 4096;
  constexpr std::size_t closing_bytes = 256;
  if (text.size() >= large && out.capacity() - out.size() < text.size())
    out.reserve(out.size() + text.size() + closing_bytes);
  if (value.is_object() || value.is_array()) {
    fastest_passes().append_compact(out, text);
  } else {
    out += text;
  }
}

Text repaired(View value) {
  std::string_view rest = value.text();
  std::string out;
  out.reserve(rest.size());
  for (;;) {
    move_bytes(out, rest, plain_run(rest));
    if (rest.empty()) return Text::trusted(std::move(out));
    if (rest.front() != '\\') {
      move_character(out, rest);
    } else if (rest[1] != 'u') {
      move_bytes(out, rest, 2);
    } else if (const UnicodeEscape escape = read_unicode_escape(rest); escape.is_lone_surrogate()) {
      out += replacement_character;
      rest.remove_prefix(escape.length);
    } else {
      move_bytes(out, rest, escape.length);
    }
  }
}

std::optional<std::string> with_finite_numbers(std::string_view text) {
  std::string out;
  std::size_t copied = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (in_string) {
      at += text[at] == '\\' ? 1 : 0;
      continue;
    }
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!text.substr(at).starts_with(word)) continue;
      out.append(text.substr(copied, at - copied)).append("null");
      copied = at + word.size();
      at = copied - 1;
      break;
    }
  }
  if (copied == 0) return std::nullopt;
  return std::move(out.append(text.substr(copied)));
}

std::string indented(View value) {
  std::string compact;
  append_compact(compact, value);
  std::string_view rest = compact;
  std::string out;
  std::size_t depth = 0;
  const auto new_line = [&] { out.append("\n").append(2 * depth, ' '); };
  while (!rest.empty()) {
    const char c = rest.front();
    if (c == '"') {
      move_bytes(out, rest, string_length(rest));
    } else if (rest.starts_with("{}") || rest.starts_with("[]")) {
      move_bytes(out, rest, 2);
    } else {
      if (c == '}' || c == ']') {
        --depth;
        new_line();
      }
      move_bytes(out, rest, 1);
      if (c == '{' || c == '[') ++depth;
      if (c == '{' || c == '[' || c == ',') new_line();
      if (c == ':') out += ' ';
    }
  }
  return out;
}

Writer& Writer::key(std::string_view name) {
  string(name);
  out_ += ':';
  return *this;
}

Writer& Writer::string(std::string_view value) {
  separate();
  append_string(out_, value);
  return *this;
}

Writer& Writer::value(View value) {
  if (!value) return null();
  separate();
  append_compact(out_, value);
  return *this;
}

Writer& Writer::member(const Member& member) {
  value(member.key);
  out_ += ':';
  return value(member.value);
}

Writer& Writer::open(char bracket) {
  separate();
  out_ += bracket;
  return *this;
}

Writer& Writer::close(char bracket) {
  out_ += bracket;
  return *this;
}

Writer& Writer::token(std::string_view text) {
  separate();
  out_ += text;
  return *this;
}

void Writer::separate() {
  if (!out_.empty() && out_.back() != '{' && out_.back() != '[' && out_.back() != ':') out_ += ',';
}

}  // namespace mcpkeep::json
