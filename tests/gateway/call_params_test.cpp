#include "gateway/call_params.hpp"

#include <gtest/gtest.h>

namespace mcpkeep::gateway {
namespace {

json::View view(std::string_view text) {
  return json::View::trusted(text);
}

TEST(CallParams, TheNameComesFirstAndNoOtherSpellingOfItPasses) {
  const BuiltParams built = build_params(
      {.name = "a\"b", .params = view(R"({"x": 1.0, "n\u0061me": "c", "NAME": "d", "task": {}})")},
      {});
  EXPECT_EQ(built.object, R"({"name":"a\"b","x":1.0})");
  EXPECT_FALSE(built.has_continuation);
}

TEST(CallParams, ARequestThatIsNoToolCallKeepsAllItsMembers) {
  const auto built = [](std::string_view params) {
    return build_params({.method = "x/y", .params = view(params)}, {}).object;
  };
  EXPECT_EQ(built(R"({"name": "a", "task": {}})"), R"({"name":"a","task":{}})");
  EXPECT_EQ(built(""), "{}");
}

TEST(CallParams, GivenArgumentsReplaceThoseOfTheParams) {
  const BuiltParams built = build_params({.name = "a",
                                          .arguments = view(R"({"new": 1})"),
                                          .params = view(R"({"arguments":0,"requestState":"s"})")},
                                         {});
  EXPECT_EQ(built.object, R"({"name":"a","arguments":{"new":1},"requestState":"s"})");
  EXPECT_TRUE(built.has_continuation);
}

TEST(CallParams, MetaLosesWhatIsForOneHopAndTheCallersOwnTraceWins) {
  const auto meta = [](std::string_view params) {
    return build_params({.name = "a", .params = view(params)},
                        R"("traceparent":"http","tracestate":"http","baggage":"b")")
        .meta;
  };
  EXPECT_EQ(meta("{}"), R"("traceparent":"http","tracestate":"http","baggage":"b")");
  EXPECT_EQ(meta(R"({"_meta":{"progressToken":1,"traceparent":"own"}})"),
            R"("traceparent":"own","baggage":"b")");
}

TEST(CallParams, EachPartCanBeReplacedWithoutTouchingTheOthers) {
  std::string params = build_params({.name = "server_tool"}, {}).object;
  add_arguments(params, view(R"({"name": "inner", "requestState": 1})"));
  replace_continuation(params, view(R"("one")"), view(R"({"q":{}})"));
  replace_name(params, "tool");
  replace_continuation(params, {}, view(R"({"r":{}})"));
  EXPECT_EQ(
      params,
      R"({"name":"tool","arguments":{"name":"inner","requestState":1},"inputResponses":{"r":{}}})");
}

}  // namespace
}  // namespace mcpkeep::gateway
