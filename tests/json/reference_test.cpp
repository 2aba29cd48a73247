// The scanner, the views and the writer against nlohmann's parser.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "json/scan.hpp"
#include "json/write.hpp"

namespace mcpkeep::json {
namespace {

using Reference = nlohmann::json;

std::size_t below(std::size_t bound) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bound));
}

std::string one_of(std::initializer_list<std::string_view> choices) {
  return std::string(choices.begin()[below(choices.size())]);
}

std::string space() {
  return one_of({"", "", "", " ", "\t", "\r\n"});
}

std::string any_string() {
  std::string text = "\"";
  for (std::size_t pieces = below(5); pieces > 0; --pieces) {
    text += one_of({"a", "eight by", " ", "é", "語", "😀", "\x7f", "{[,:]}", "\\\"", "\\\\", "\\/",
                    "\\b\\f\\n\\r\\t", "\\u0000", "\\u0061", "\\uFFfe", "\\ud83d\\uDE00"});
  }
  return text + '"';
}

std::string any_number() {
  std::string text = one_of({"", "-"});
  text += one_of({"0", "7", "42", "9007199254740993", "123456789012345678901234567890"});
  text += one_of({"", "", ".0", ".25"});
  return text + one_of({"", "", "e2", "E+1", "e-03"});
}

std::string any_value(int depth) {
  const std::size_t choice = below(depth > 0 ? 7 : 3);
  if (choice == 0) return one_of({"null", "true", "false"});
  if (choice == 1) return any_number();
  if (choice == 2) return any_string();
  const bool is_object = choice % 2 == 0;
  std::string text = (is_object ? "{" : "[") + space();
  for (std::size_t left = below(4); left > 0; --left) {
    if (is_object) text.append(any_string()).append(space()).append(":").append(space());
    text.append(any_value(depth - 1)).append(space());
    if (left > 1) text.append(",").append(space());
  }
  return text + (is_object ? '}' : ']');
}

// NUL is left out: the reference takes it for the end of the text.
std::string mutated(std::string text) {
  for (std::size_t edits = 1 + below(2); edits > 0; --edits) {
    const std::size_t at = below(text.size() + 1);
    const std::size_t removed = below(3);
    text.replace(at, removed, one_of({"",     "",        "\"", "\\", ",",    ":",    "{",
                                      "}",    "[",       "]",  "0",  "-",    "+",    ".",
                                      "e",    "u",       " ",  "\n", "\x01", "\x80", "\xED\xA0\x80",
                                      "\xFF", "\\ud800", "/"}));
  }
  return text;
}

Reference rebuilt(View view) {
  Reference value;
  switch (view.kind()) {
    case Kind::absent:
    case Kind::null: return value;
    case Kind::boolean: return view.is_true();
    case Kind::number: return Reference::parse(view.text());
    case Kind::string: return view.string();
    case Kind::array:
      value = Reference::array();
      for (const View element : view.elements()) value.push_back(rebuilt(element));
      return value;
    case Kind::object:
      value = Reference::object();
      for (const Member& member : view.members()) {
        value[member.key.string()] = rebuilt(view[member.key.string()]);
      }
      return value;
  }
  return value;
}

void agrees_with_the_reference(const std::string& text) {
  RC_LOG() << text;
  const auto scanned = scan(text, 512);
  try {
    const bool strict = scanned && !scanned->has_bad_utf8 && !scanned->has_lone_surrogate;
    if (!strict) RC_ASSERT(!Reference::accept(text));
    if (!scanned) return;

    const Text valid = repaired(scanned->value);
    RC_ASSERT((valid.text() == scanned->value.text()) == strict);
    const std::string expected = Reference::parse(valid.text()).dump();
    RC_ASSERT(rebuilt(valid.view()).dump() == expected);
    RC_ASSERT(Reference::parse(Writer().value(valid.view()).take()).dump() == expected);
    RC_ASSERT(Reference::parse(indented(valid.view())).dump() == expected);
  } catch (const Reference::out_of_range&) {
    RC_DISCARD("the reference cannot hold this number");
  }
}

TEST(Reference, AgreesOnGeneratedDocuments) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = any_value(3);
    RC_ASSERT(static_cast<bool>(scan(text, 3)));
    agrees_with_the_reference(text);
  }));
}

TEST(Reference, AgreesOnMutatedDocuments) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = any_value(2);
    for (int round = 0; round < 20; ++round) agrees_with_the_reference(mutated(text));
  }));
}

}  // namespace
}  // namespace mcpkeep::json
