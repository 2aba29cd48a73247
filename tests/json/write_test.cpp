#include "json/write.hpp"

#include <gtest/gtest.h>

namespace mcpkeep::json {
namespace {

TEST(Write, EscapesWhatJsonRequiresAndNoMore) {
  std::string out;
  append_string(out, "\"\\/\n\r\t\x1f\x7fé\xFF");
  EXPECT_EQ(out, "\"\\\"\\\\/\\n\\r\\t\\u001f\x7fé\uFFFD\"");
}

TEST(Write, CompactingRemovesOnlySpaceBetweenTokens) {
  std::string out = "kept ";
  append_compact(out,
                 View::trusted("{ \"a b\\\\\" :\r\n[ 9007199254740993 ,\t\"\\\" \\u0041\" ] }"));
  EXPECT_EQ(out, R"(kept {"a b\\":[9007199254740993,"\" \u0041"]})");
}

TEST(Write, RepairingReplacesOnlyWhatIsBroken) {
  EXPECT_EQ(
      repaired(View::trusted("[ \"é\xC3\", \"\\ud83d\\ude00\\ud83d\", \"\\\\ud83d\" ]")).text(),
      "[ \"é\uFFFD\", \"\\ud83d\\ude00\uFFFD\", \"\\\\ud83d\" ]");
}

TEST(Write, IndentsOneValueALine) {
  EXPECT_EQ(indented(View::trusted(R"({"a":[1,{ },[]], "b,":{"c":"{:"}})")), R"({
  "a": [
    1,
    {},
    []
  ],
  "b,": {
    "c": "{:"
  }
})");
}

TEST(Writer, PlacesCommasAndSplicesValues) {
  Writer writer;
  writer.begin_object().key("list").begin_array().integer(-1).boolean(true).null().string("[");
  writer.begin_object().end_object().value({}).value(View::trusted("[ 1.0 ]")).end_array();
  writer.member({View::trusted(R"("\u0061")"), View::trusted("{ }")}).end_object();
  EXPECT_EQ(writer.take(), R"({"list":[-1,true,null,"[",{},null,[1.0]],"\u0061":{}})");
}

}  // namespace
}  // namespace mcpkeep::json
