// Each vector version of the passes that this CPU has, against the portable one.
#include <gtest/gtest.h>

#include <random>

#include "json/compare_passes.hpp"
#include "json/write.hpp"

namespace mcpkeep::json {
namespace {

using namespace std::string_view_literals;
using Choices = std::vector<std::string_view>;

const Choices sound_pieces{"a",
                           " ",
                           "u",
                           "d",
                           "{[",
                           "]}",
                           "\x7f",
                           "é",
                           "語",
                           "😀",
                           "\\\"",
                           "\\\\",
                           "\\/",
                           "\\b",
                           "\\f",
                           "\\n",
                           "\\r",
                           "\\t",
                           "\\u0000",
                           "\\u007f",
                           "\\u0080",
                           "\\u07FF",
                           "\\u0800",
                           "\\uD7ff",
                           "\\ue000",
                           "\\uFFfe",
                           "\\u9aA9",
                           "\\\\\\\"",
                           "\\\\ud800",
                           "\\ud800\\udc00",
                           "\\uDBFF\\uDFFF"};
// A string may hold these, and the scanner notes them.
const Choices flawed_pieces{"\\ud800",
                            "\\uDBff",
                            "\\udc00",
                            "\\uDFFF",
                            "\\ud9ab\\udA00\\uDe00",
                            "\\ud800\\u0041",
                            "\\ud800\\n",
                            "\x80",
                            "\xC3",
                            "\xE8\xAA",
                            "\xF0\x9F\x98",
                            "\xC0\xAF",
                            "\xED\xA0\x80",
                            "\xF4\x90\x80\x80",
                            "\xFF"};
const Choices ending_pieces{
    "\"",      "\\",         "\\x",           "\\U0041", "\\é",     "\\\n",    "\\\0"sv,  "\\u",
    "\\u1",    "\\u12",      "\\u123",        "\\ug000", "\\u0/00", "\\u00:0", "\\u000@", "\\u`000",
    "\\u000G", "\\u000\x10", "\\ud800\\udc0", "\n",      "\x1f",    "\0"sv};

class VectorPasses : public testing::Test {
 protected:
  void SetUp() override {
    if (vector_passes().empty()) GTEST_SKIP() << "This CPU runs the portable passes alone.";
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::string_view one_of(const Choices& choices) { return choices[below(choices.size())]; }

  // A few kinds of piece at a time, so that some texts are dense in each and some have none.
  std::string inside_of_string(std::size_t size, const Choices& choices = sound_pieces) {
    const Choices few{one_of(choices), one_of(sound_pieces), one_of(sound_pieces)};
    const std::size_t gap = std::size_t{1} << below(9);
    std::string text;
    while (text.size() < size) text.append(below(gap), 'x').append(one_of(few));
    return text;
  }

  std::string value(int depth) {
    const auto space = [this] { return std::string(one_of({"", "", "", " ", "\t", "\r\n  "})); };
    const auto string = [this] {
      return '"' + inside_of_string(below(8) == 0 ? below(300) : 0) + '"';
    };
    const std::size_t choice = below(depth > 0 ? 6 : 2);
    if (choice == 0) return std::string(one_of({"null", "1", "-2.5e3", R"("\\")", R"("} \"")"}));
    if (choice == 1) return string();
    const bool is_object = choice == 2;
    std::string text = (is_object ? "{" : "[") + space();
    for (std::size_t left = below(5); left > 0; --left) {
      if (is_object) text.append(string()).append(":").append(space());
      text.append(value(depth - 1)).append(space()).append(left > 1 ? "," : "");
    }
    return text + (is_object ? '}' : ']');
  }

 private:
  std::mt19937 random_{7427};
};

TEST_F(VectorPasses, AreTheOnesInUse) {
  EXPECT_EQ(&fastest_passes(), vector_passes().front());
}

TEST_F(VectorPasses, AgreeOnEachPieceAtEachPlaceInABlock) {
  for (const Choices* const choices : {&sound_pieces, &flawed_pieces, &ending_pieces}) {
    for (const std::string_view piece : *choices) {
      for (std::size_t before = 0; before <= 132; ++before) {
        for (const std::size_t after : {0, 1, 200}) {
          const std::string text = std::string(before, 'x').append(piece).append(after, 'x');
          ASSERT_EQ(differing_pass_in_any_role(text), "") << testing::PrintToString(text);
        }
      }
    }
  }
}

// Checking does less after eight plain blocks, so the far piece finds it in either state.
TEST_F(VectorPasses, AgreeOnAPieceFarFromTheLast) {
  for (const std::string_view piece : {"\\n", "\\x", "\\udc00", "語", "\xC3", "\x80", "\x1f"}) {
    for (std::size_t gap = 440; gap <= 710; ++gap) {
      const std::string text = std::string("é\\t").append(gap, 'x').append(piece).append(200, 'x');
      ASSERT_EQ(differing_pass(text + '"'), "") << gap << piece;
    }
  }
}

TEST_F(VectorPasses, AgreeOnAPieceAmidCharactersThatAreNotAscii) {
  std::string run;
  for (int i = 0; i < 250; ++i) run += "語";
  for (const std::string_view piece : {"\\n", "\\x", "\"", "\xC3", "\x80", "\x1f", "\x7f"}) {
    for (std::size_t shift = 0; shift <= 66; ++shift) {
      const std::string text = std::string(shift, 'x').append(run).append(piece).append(run);
      ASSERT_EQ(differing_pass(text + '"'), "") << shift << piece;
    }
  }
}

TEST_F(VectorPasses, AgreeOnAnEscapeAfterALongRun) {
  for (std::size_t gap = 1000; gap <= 1300; ++gap) {
    for (const std::size_t after : {0, 121, 122, 123, 300}) {
      const std::string text = std::string(gap, 'x').append("\\u00e9").append(after, 'y');
      ASSERT_EQ(differing_pass(text), "") << gap << ' ' << after;
    }
  }
}

TEST_F(VectorPasses, AgreeOnEachByteAloneAndInEachPlaceOfAnEscape) {
  for (int byte = 0; byte < 256; ++byte) {
    for (const std::string_view form : {"?", "\\?", "\\u?800", "\\ud?00", "\\u00?0", "\\u000?"}) {
      std::string text = std::string(60, 'x').append(form).append(140, 'x');
      text[text.find('?')] = static_cast<char>(byte);
      ASSERT_EQ(differing_pass_in_any_role(text), "") << testing::PrintToString(text);
    }
  }
}

TEST_F(VectorPasses, AgreeOnEachPairOfBytesThatMayStartACharacter) {
  for (const Passes* const passes : vector_passes()) {
    for (int pair = 0x7F00; pair <= 0xFFFF; ++pair) {
      for (std::size_t continuations = 0; continuations <= 3; ++continuations) {
        std::string text{static_cast<char>(pair >> 8), static_cast<char>(pair)};
        text.append(continuations, '\x80') += '"';
        ASSERT_EQ(passes->check_string(text), portable_passes.check_string(text)) << pair;
      }
    }
  }
}

TEST_F(VectorPasses, IgnoreWhatFollowsTheClosingQuote) {
  for (const Choices* const choices : {&flawed_pieces, &ending_pieces}) {
    for (const std::string_view piece : *choices) {
      for (std::size_t before = 0; before <= 66; ++before) {
        const std::string text = std::string(before, 'x').append("\"").append(piece) + "\"";
        for (const Passes* const passes : vector_passes()) {
          ASSERT_EQ(passes->check_string(text), CheckedString{before});
        }
      }
    }
  }
}

TEST_F(VectorPasses, AgreeOnRunsOfBackslashesOfAnyLength) {
  for (std::size_t before = 0; before < 4; ++before) {
    for (std::size_t run = 0; run <= 200; ++run) {
      const std::string text = std::string(before, 'x').append("\\\"").append(run, '\\') + "\"x";
      ASSERT_EQ(differing_pass_in_any_role(text), "") << text;
      ASSERT_EQ(differing_pass_in_any_role(text.substr(0, text.size() - 2)), "") << text;
    }
  }
}

// Skipping changes its method every 4 KB, and copying empties its buffer as often.
TEST_F(VectorPasses, AgreeAroundTheEndOfALongStretch) {
  for (std::size_t gap = 4080; gap <= 4170; ++gap) {
    for (const std::string_view piece : {"\\\"", "\\\\", "\\\\\\\""}) {
      for (const std::string_view start : {"\\\"", "\\\\\\\""}) {
        const std::string text = std::string(start).append(gap, ' ').append(piece);
        ASSERT_EQ(differing_pass_in_any_role(text), "") << start << gap << piece;
      }
    }
  }
  for (std::size_t plain = 0; plain < 400; plain += 7) {
    ASSERT_EQ(differing_pass(std::string(plain, 'x').append(2000, '\x01')), "") << plain;
  }
}

TEST_F(VectorPasses, AgreeOnRandomStrings) {
  for (int round = 0; round < 3000; ++round) {
    const std::size_t size = below(round % 100 == 0 ? 20'000 : 400);
    std::string text = inside_of_string(size, round % 3 == 0 ? flawed_pieces : sound_pieces);
    if (round % 4 == 0) text.insert(below(text.size() + 1), one_of(ending_pieces));
    ASSERT_EQ(differing_pass_in_any_role(text), "") << testing::PrintToString(text);
  }
}

TEST_F(VectorPasses, AgreeOnRandomDocumentsAndStopAtTheirEnd) {
  for (int round = 0; round < 1500; ++round) {
    const std::string text = '[' + value(round % 50 == 0 ? 9 : 4) + ']';
    ASSERT_TRUE(scan(text, SIZE_MAX)) << text;
    ASSERT_EQ(differing_pass(text), "") << text;
    for (const Passes* const passes : vector_passes()) {
      ASSERT_EQ(passes->container_length(text + "],[" + value(2)), text.size()) << text;
    }
  }
}

TEST_F(VectorPasses, AgreeAtEachAlignment) {
  Fenced memory;
  for (std::size_t offset = 0; offset < 64; ++offset) {
    const std::string inside = inside_of_string(500);
    for (const std::string& text : {inside, '"' + inside + '"', '[' + value(4) + ']'}) {
      for (const Passes* const passes : vector_passes()) {
        ASSERT_EQ(differing_pass(*passes, memory.at_start(text, offset)), "") << offset << text;
      }
    }
  }
}

TEST(LargeValues, AreScannedTakenApartAndWrittenBack) {
  std::string value;
  std::string escaped;
  for (int i = 0; i < 1000; ++i) {
    value += "語 \"a\\b\"\n\x01😀";
    escaped += R"(語 \"a\\b\"\n\u0001😀)";
  }
  EXPECT_EQ(Writer().string(value).take(), '"' + escaped + '"');
  const std::string text = R"({"a": [ ")" + escaped + R"(" ], "b": 2})";
  const auto scanned = scan(text, 2);
  ASSERT_TRUE(scanned);
  EXPECT_FALSE(scanned->has_bad_utf8 || scanned->has_lone_surrogate);
  EXPECT_EQ((*scanned->value["a"].elements()).string(), value);
  EXPECT_EQ(scanned->value["b"].text(), "2");
  EXPECT_EQ(Writer().value(scanned->value).take(), R"({"a":[")" + escaped + R"("],"b":2})");
}

TEST(LargeValues, LeaveRoomForTheEndOfTheirMessage) {
  const std::string text = '"' + std::string(100'000, 'x') + '"';
  std::string out = R"({"result":)";
  append_compact(out, View::trusted(text));
  const std::size_t capacity = out.capacity();
  out += "}\n";
  EXPECT_EQ(out.capacity(), capacity);
}

}  // namespace
}  // namespace mcpkeep::json
