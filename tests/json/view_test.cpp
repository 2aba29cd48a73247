#include "json/view.hpp"

#include <gtest/gtest.h>

namespace mcpkeep::json {
namespace {

View view(std::string_view text) {
  return View::trusted(text);
}

TEST(View, LookupsChainThroughAnyKind) {
  const View root = view(R"({"a" : {"}":"]\\", "b":[1] }, "n":null})");
  EXPECT_EQ(root["a"]["b"].text(), "[1]");
  EXPECT_EQ(root["a"]["b"]["c"]["d"].kind(), Kind::absent);
  EXPECT_EQ(root["n"].kind(), Kind::null);
  EXPECT_FALSE(root["n"].has_value());
  EXPECT_EQ(root["a"].string(), "");
}

TEST(View, KeysAreComparedUnescapedAndTheLastCounts) {
  EXPECT_EQ(view(R"({"id":1,"\u0069\u0064":2})")["id"].text(), "2");
  EXPECT_FALSE(view(R"("\\n")").equals("\n"));
  EXPECT_FALSE(view(R"("\n")").equals("\\n"));
  EXPECT_FALSE(view("1").equals("1"));
}

TEST(View, ElementsAreSlicesOfTheText) {
  std::vector<std::string_view> slices;
  for (const View element : view(R"([ 1.50 ,"a,\"]",[ [] ],{"k":false},true])").elements()) {
    slices.push_back(element.text());
  }
  EXPECT_EQ(slices, (std::vector<std::string_view>{"1.50", R"("a,\"]")", "[ [] ]", R"({"k":false})",
                                                   "true"}));
}

TEST(View, StringsAreUnescaped) {
  EXPECT_EQ(view(R"("\"\\\/\b\f\n\r\t\u00e9\uD83D\uDE00")").string(), "\"\\/\b\f\n\r\té😀");
  EXPECT_EQ(view(R"("\u0000")").string(), std::string(1, '\0'));
  EXPECT_EQ(view(R"("\ud83d\u0041")").string(), "\uFFFDA");
}

TEST(View, AnIntegerIsExactOrAbsent) {
  EXPECT_EQ(view("9223372036854775807").integer(), INT64_MAX);
  EXPECT_EQ(view("-7.0").integer(), -7);
  EXPECT_EQ(view("1e3").integer(), 1000);
  for (const std::string_view text :
       {"9223372036854775808", "9007199254740993.0", "1.5", "1e400", "\"1\"", "true", ""}) {
    EXPECT_EQ(view(text).integer(), std::nullopt) << text;
  }
  EXPECT_EQ(view("-2.5e-1").number(), -0.25);
}

TEST(Pick, FindsSeveralMembersAndNotesTheRest) {
  const auto picked = pick(view(R"({"b":2,"x":0,"\u0061":1})"), {"a", "b", "c"});
  EXPECT_EQ(picked.values[0].text(), "1");
  EXPECT_EQ(picked.values[1].text(), "2");
  EXPECT_FALSE(picked.values[2]);
  EXPECT_TRUE(picked.has_others);
  EXPECT_EQ(picked.duplicate, "");
}

TEST(Pick, ADuplicateOfALaterKeyHidesNoneOfAnEarlierOne) {
  EXPECT_EQ(pick(view(R"({"a":1,"\u0061":2,"b":1,"b":2})"), {"a", "b"}).duplicate, "a");
  EXPECT_EQ(pick(view(R"({"b":1,"b":2,"a":1,"a":2})"), {"a", "b"}).duplicate, "a");
}

}  // namespace
}  // namespace mcpkeep::json
