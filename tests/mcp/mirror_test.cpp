#include "mcp/mirror.hpp"

#include <gtest/gtest.h>

namespace mcpkeep::mcp {
namespace {

std::string mirror_problem(const std::string& schema) {
  const auto mirrors = mirrors_of(json::View::trusted(schema));
  return mirrors ? "" : mirrors.error().message;
}

TEST(Mirror, FollowsPropertiesAndLeavesOutWhatIsAbsentOrNull) {
  const auto mirrors = mirrors_of(json::View::trusted(
      R"({"properties":{"a":{"properties":{"b":{"type":"integer","x-mcp-header":"B"}}},)"
      R"("c":{"type":["boolean","null"],"x-mcp-header":"C"},"d":{"type":"string","x-mcp-header":"D"},)"
      R"("x-mcp-header":{"type":"object","default":{"x-mcp-header":""}}}})"));
  using Headers = std::vector<std::pair<std::string, std::string>>;
  EXPECT_EQ(mirrored_arguments(*mirrors, json::View::trusted(R"({"a":{"b":4.0e1},"c":null})")),
            (Headers{{"Mcp-Param-B", "40"}}));
}

TEST(Mirror, ASchemaThatBreaksARuleIsRefused) {
  const auto with = [](const std::string& more) {
    return mirror_problem(R"({"properties":{"a":{"type":"string","x-mcp-header":"A"},"b":)" + more +
                          "}}");
  };
  EXPECT_EQ(with(R"({"type":"string","x-mcp-header":"a"})"),
            "its x-mcp-header names one header twice");
  EXPECT_EQ(with(R"({"type":"string","x-mcp-header":"b\r\n"})"),
            "its x-mcp-header is not a header's name");
  EXPECT_EQ(with(R"({"type":"number","x-mcp-header":"B"})"),
            "its x-mcp-header is not on a string, integer or boolean");
  EXPECT_EQ(with(R"({"anyOf":[{"type":"string","x-mcp-header":"B"}]})"),
            "its x-mcp-header is not on a property that is reached through properties alone");
}

TEST(Mirror, AValueThatAHeaderWouldChangeIsWrapped) {
  const auto value = [](const char* text) { return mirrored_value(json::View::trusted(text)); };
  EXPECT_EQ(value(R"("a b")"), "a b");
  EXPECT_EQ(value("false"), "false");
  EXPECT_EQ(value(R"(" a")"), "=?base64?IGE=?=");
  EXPECT_EQ(value(R"("\u00e9")"), "=?base64?w6k=?=");
  EXPECT_EQ(value(R"("=?base64??=")"), "=?base64?PT9iYXNlNjQ/Pz0=?=");
}

}  // namespace
}  // namespace mcpkeep::mcp
