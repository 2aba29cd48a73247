#include "wire/message.hpp"

#include <gtest/gtest.h>

#include "wire/sniffer.hpp"
#include "wire/transcript.hpp"

namespace mcpkeep::wire {
namespace {

using json::View;

std::string classified(std::string_view text) {
  const Message message = classify(View::trusted(text));
  return describe(message.kind, message.id);
}

std::string sniffed(std::string_view text) {
  Sniffer sniffer;
  sniffer.feed(text);
  return describe(sniffer.verdict());
}

// What the classifier and the sniffer must both say.
constexpr std::pair<std::string_view, std::string_view> shapes[] = {
    {R"({"jsonrpc":"2.0","id":1,"result":{"id":2}})", "reply 1"},
    {R"({ "error" : {"code":1}, "jsonrpc" : "2.0", "\u0069d" : "a,}" })", R"(reply "a,}")"},
    {R"({"jsonrpc":"2.0","id":1,"result":null})", "reply 1"},
    {R"({"jsonrpc":"2.0","id":1})", "reply 1"},
    {R"({"jsonrpc":"2.0","id":1,"method":"echoed","result":{}})", "reply 1"},
    {R"({"jsonrpc":"2.0","id":1,"method":"ping"})", "request 1"},
    {R"({"jsonrpc":"2.0","id":1,"method":"ping","result":null,"error":null})", "request 1"},
    {R"({"id":1,"result":{}})", "reply 1"},
    {R"({"id":1,"method":"ping"})", "request 1"},
    {R"({"id":1,"result":"ok"})", "none"},
    {R"({"level":"info","id":1,"result":{}})", "none"},
    {R"({"jsonrpc":"log","id":1,"result":{},"level":30})", "none"},
    {R"({"jsonrpc":"2.0","id":1,"method":7})", "none"},
    {R"({"jsonrpc":"2.0","id":1,"id":2,"result":{}})", "none"},
    {R"({"jsonrpc":"2.0","id":1,"id":2,"result":{},"result":{}})", "none"},
    {R"({"id":1,"method":"a","method":"b","jsonrpc":"2.0","jsonrpc":"2.0"})", "none"},
    {R"([{"jsonrpc":"2.0","id":1,"result":{}}])", "none"},
    {"{}", "none"},
    {"7", "none"},
};

TEST(Classify, JudgesByShape) {
  for (const auto& [text, expected] : shapes) EXPECT_EQ(classified(text), expected) << text;
}

TEST(Classify, AMethodWithoutAnIdIsANotification) {
  EXPECT_EQ(classified(R"({"jsonrpc":"2.0","method":"m"})"), "notification");
  EXPECT_EQ(classified(R"({"jsonrpc":"2.0","method":"m","id":null})"), "notification");
}

TEST(Classify, ANullErrorIsNone) {
  const Message reply = classify(View::trusted(R"({"id":1,"result":{"a":1},"error":null})"));
  EXPECT_EQ(reply.result.text(), R"({"a":1})");
  EXPECT_FALSE(reply.error);
}

TEST(Sniffer, JudgesValidJsonAsTheClassifierDoes) {
  for (const auto& [text, expected] : shapes) EXPECT_EQ(sniffed(text), expected) << text;
}

TEST(Sniffer, FindsTheIdOfWhatIsNearlyJson) {
  EXPECT_EQ(sniffed(R"({"jsonrpc":"2.0","result":{"x":NaN},"id":3})"), "reply 3");
  EXPECT_EQ(sniffed(R"({"jsonrpc":"2.0","id":3,"result":{"text":"say "hi" \d"}})"), "reply 3");
  EXPECT_EQ(sniffed("\xEF\xBB\xBF{\"jsonrpc\":\"2.0\",\"id\":3,\"result\":{}}\r"), "reply 3");
}

TEST(Sniffer, NeverGuesses) {
  EXPECT_EQ(sniffed(R"({"jsonrpc":"2.0","id":3,"result":{})"), "none");
  EXPECT_EQ(sniffed(R"({"jsonrpc":"2.0","id":3,"result":{}} sent)"), "none");
  EXPECT_EQ(sniffed(R"(sent {"jsonrpc":"2.0","id":3,"result":{}})"), "none");
  EXPECT_EQ(sniffed(R"({"jsonrpc":"2.0","id":3x,"result":{}})"), "none");
  EXPECT_EQ(sniffed(R"({"jsonrpc":"2.0","id":1 2,"result":{}})"), "none");
  EXPECT_EQ(sniffed(R"({"jsonrpc":"2.0","id":3,"params":{} "method":"ping"})"), "none");
  EXPECT_EQ(sniffed(R"({"jsonrpc":"2.0","result":{},"id":3.)" + std::string(200, '0') + "1}"),
            "none");
}

TEST(RequestNumber, ForgivesAChangeOfTypeOnly) {
  for (const std::string_view id : {"7", "7.0", R"("7")"}) {
    EXPECT_EQ(request_number(View::trusted(id)), 7) << id;
  }
  for (const std::string_view id : {"7.5", R"("7a")", R"("")", "null", "[7]", ""}) {
    EXPECT_EQ(request_number(View::trusted(id)), std::nullopt) << id;
  }
}

TEST(Messages, AreCompactWithTheIdFirst) {
  EXPECT_EQ(request_head(12, "tools/call"),
            R"({"id":12,"jsonrpc":"2.0","method":"tools/call","params":)");
  EXPECT_EQ(notification("m", ""), R"({"jsonrpc":"2.0","method":"m"})");
  EXPECT_EQ(notification("m", "{}"), R"({"jsonrpc":"2.0","method":"m","params":{}})");
  EXPECT_EQ(result_reply(View::trusted(R"("a")"), "{}"),
            R"({"id":"a","jsonrpc":"2.0","result":{}})");
  EXPECT_EQ(error_reply({}, -1, "\"no\""),
            R"({"id":null,"jsonrpc":"2.0","error":{"code":-1,"message":"\"no\""}})");
}

}  // namespace
}  // namespace mcpkeep::wire
