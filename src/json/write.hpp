// Writing compact JSON, and splicing existing JSON into it.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "json/view.hpp"

namespace mcpkeep::json {

// Appends the inside of a JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_escaped(std::string& out, std::string_view value);
// The same, in quotes.
void append_string(std::string& out, std::string_view value);

// Appends the value unchanged but for the whitespace between its tokens.
void append_compact(std::string& out, View value);

// The value with U+FFFD for each byte that is not UTF-8 and each lone surrogate escape.
Text repaired(View value);

// Text that would be JSON but for NaN and Infinity, which Python writes, with null for each, as
// JavaScript would have written. Nothing, if it has neither. The result is still to be scanned.
std::optional<std::string> with_finite_numbers(std::string_view text);

// Two spaces a level, one member or element a line.
std::string indented(View value);

// Builds one value, placing the commas:
//   Writer().begin_object().key("id").integer(1).end_object().take()
class Writer {
 public:
  Writer& begin_object() { return open('{'); }
  Writer& end_object() { return close('}'); }
  Writer& begin_array() { return open('['); }
  Writer& end_array() { return close(']'); }
  Writer& key(std::string_view name);

  Writer& string(std::string_view value);
  Writer& integer(std::integral auto value) { return token(std::to_string(value)); }
  Writer& boolean(bool value) { return token(value ? "true" : "false"); }
  Writer& null() { return token("null"); }
  // An absent view is written as null.
  Writer& value(View value);
  Writer& member(const Member& member);

  std::string take() { return std::move(out_); }

 private:
  Writer& open(char bracket);
  Writer& close(char bracket);
  Writer& token(std::string_view text);
  void separate();

  std::string out_;
};

}  // namespace mcpkeep::json
