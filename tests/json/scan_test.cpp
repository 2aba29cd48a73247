#include "json/scan.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "json/lexical.hpp"

namespace mcpkeep::json {
namespace {

std::string verdict(std::string_view text, std::size_t max_depth = 512) {
  const auto scanned = scan(text, max_depth);
  if (scanned) return std::string(scanned->value.text());
  return fmt::format("{}: {}", scanned.error().offset, scanned.error().problem);
}

TEST(Scan, GivesTheValueAsItWasWritten) {
  for (const std::string text :
       {"0", "-0.0e-0", "1E+400", "123456789012345678901234567890", "true", "false", "null", "[]",
        "{ }", R"("\"\\\/\b\f\n\r\t\u00E9")", R"({"a" : [1, {"a":null}], "a":""})"}) {
    EXPECT_EQ(verdict(" \t" + text + "\r\n"), text);
  }
}

TEST(Scan, SaysWhereAndWhyATextIsNotJson) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"", "0: the text ends too early"},
      {R"({"a":["b)", "8: the text ends too early"},
      {"[1,,2]", "3: expected a value"},
      {"[1,]", "3: expected a value"},
      {"[NaN]", "1: expected a value"},
      {"tru", "0: expected a value"},
      {"+1", "0: expected a value"},
      {"[01]", "2: expected ',' or ']'"},
      {"[1}", "2: expected ',' or ']'"},
      {R"({"a":1])", "6: expected ',' or '}'"},
      {"[-]", "2: expected a digit"},
      {"[1.]", "3: expected a digit"},
      {"[1e+]", "4: expected a digit"},
      {"{a:1}", "1: expected a name in double quotes"},
      {R"({"a":1,})", "7: expected a name in double quotes"},
      {R"({"a" 1})", "5: expected ':'"},
      {"{} {}", "3: unexpected text after the value"},
      {{"1\0", 2}, "1: unexpected text after the value"},
      {"\"a\nb\"", "2: a string holds a line break or control character that is not escaped"},
      {R"("C:\Users")", R"(3: a backslash starts no valid escape (write \\ for one))"},
      {R"("\u12g4")", R"(1: a backslash starts no valid escape (write \\ for one))"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(verdict(text), expected) << text;
}

TEST(Scan, StopsOneLevelPastItsDepth) {
  EXPECT_EQ(verdict(R"([{"a":[]}])", 3), R"([{"a":[]}])");
  EXPECT_EQ(verdict(R"([{"a":[]}])", 2), "6: it is nested too deeply");
  EXPECT_TRUE(scan("[[", 1).error().too_deep);
  EXPECT_FALSE(scan("[[", 2).error().too_deep);
}

TEST(Scan, NeedsNoStackForDepth) {
  constexpr std::size_t depth = 200'000;
  EXPECT_TRUE(scan(std::string(depth, '[') + std::string(depth, ']'), depth));
}

TEST(Scan, NotesSpaceOnlyBetweenTokens) {
  EXPECT_FALSE(scan(R"( ["a b"] )", 1)->has_space);
  EXPECT_TRUE(scan("[ ]", 1)->has_space);
}

TEST(Scan, ToleratesAndNotesBrokenUnicode) {
  const auto flaws = [](std::string_view text) {
    const Scanned scanned = *scan(text, 0);
    return std::pair(scanned.has_bad_utf8, scanned.has_lone_surrogate);
  };
  EXPECT_EQ(flaws(R"("😀\ud83d\ude00")"), std::pair(false, false));
  EXPECT_EQ(flaws("\"\xF0\x9F\""), std::pair(true, false));
  EXPECT_EQ(flaws(R"("\ud83d")"), std::pair(false, true));
  EXPECT_EQ(flaws(R"("\ude00\ud83d\u0041")"), std::pair(false, true));
}

TEST(Scan, APlainRunEndsAtAnySpecialByteInAnyPlace) {
  for (int byte = 0; byte < 256; ++byte) {
    const bool special = byte < 0x20 || byte > 0x7F || byte == '"' || byte == '\\';
    for (std::size_t at = 0; at < 19; ++at) {
      std::string text(19, '#');
      text[at] = static_cast<char>(byte);
      ASSERT_EQ(plain_run(text), special ? at : text.size()) << byte;
    }
  }
}

TEST(Scan, PositionsCountLinesAndCharacters) {
  const Position position = position_of("a\n\néé!", 7);
  EXPECT_EQ(position.line, 3U);
  EXPECT_EQ(position.column, 3U);
}

}  // namespace
}  // namespace mcpkeep::json
