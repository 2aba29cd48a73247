// What a connection makes of a server's output.
#include <gtest/gtest.h>

#include "client/bare_connection.hpp"

namespace mcpkeep::client {
namespace {

using namespace std::chrono_literals;

class Output : public testing::Test, public BareConnection {
 protected:
  Output() : BareConnection({.max_message_bytes = 200, .max_json_depth = 4}) {
    caller.start(connection);
  }

  Caller caller{*this};
};

TEST_F(Output, BannersAndLogsNeverPassForAReply) {
  const Strings noise = {"Listening", "[info] up", "\x1b[32mok", "[1]", R"({"id":1,"msg":"up"})"};
  for (const std::string& line : noise) server.say(line);
  server.notify("notifications/message", R"({"id":1})");
  EXPECT_EQ(server.stray, noise);
  EXPECT_EQ(events, Strings{R"(notifications/message {"id":1})"});
  EXPECT_TRUE(caller.call.open());
}

TEST_F(Output, ABatchIsTakenApart) {
  server.say(
      R"([{"jsonrpc":"2.0","method":"m","params":1},{"jsonrpc":"2.0","id":"1","result":2}])");
  EXPECT_EQ(events, Strings{"m 1"});
  EXPECT_EQ(caller.endings, Strings{"2"});
}

TEST_F(Output, BrokenUnicodeIsRepairedWithOneWarning) {
  server.reply("tools/call", "\"a\xFF\"");
  caller.start(connection);
  server.reply("tools/call", R"("b\ud83d")");
  EXPECT_EQ(caller.endings, (Strings{"\"a\uFFFD\"", "\"b\uFFFD\""}));
  EXPECT_EQ(logged(Level::warn), Strings{"sent invalid UTF-8, which is passed on as U+FFFD"});
}

TEST_F(Output, NumbersThatJsonLacksBecomeNull) {
  server.reply("tools/call", R"([NaN,"\"NaN\\",-Infinity,Infinity])");
  EXPECT_EQ(caller.endings, Strings{R"([null,"\"NaN\\",null,null])"});
  EXPECT_EQ(logged(Level::warn), Strings{"sent NaN or Infinity, which is passed on as null"});
}

TEST_F(Output, AReplyThatCannotBeReadFailsItsCallAtOnce) {
  server.reply("tools/call", "[Nil]");
  for (const std::string& result : Strings{"[[[[]]]]", '"' + std::string(165, 'x') + '"'}) {
    caller.start(connection);
    server.reply("tools/call", result);
  }
  caller.start(connection);
  server.reply("tools/call", "[[[]]]");
  const std::string next = ". The call may have run. The server keeps running.";
  EXPECT_EQ(caller.endings,
            (Strings{"bad_reply: The server sent a message that is not valid JSON: expected a "
                     "value at byte 34, \"Nil]}\"" +
                         next,
                     "limit_exceeded: The server sent a message nested deeper than 4 "
                     "(max_json_depth)" +
                         next,
                     "limit_exceeded: The server sent a message of 201 bytes, over the limit of "
                     "200 (max_message_bytes)" +
                         next,
                     "[[[]]]"}));
}

TEST_F(Output, EveryRequestOfTheServerIsAnsweredAndTouchesNoCallOfOurs) {
  server.say(R"({"jsonrpc":"2.0","id":1,"method":"ping"})");
  server.say(R"({"jsonrpc":"2.0","id":"r","method":"roots/list"})");
  server.say(R"({"jsonrpc":"2.0","id":1,"method":"m","params":[[[[]]]],"error":null})");
  EXPECT_EQ(server.sent.at(1).text, R"({"id":1,"jsonrpc":"2.0","result":{}})");
  EXPECT_EQ(server.sent.at(2).text,
            R"({"id":"r","jsonrpc":"2.0","error":{"code":-32601,"message":"Method not found"}})");
  EXPECT_EQ(server.sent.at(3).view()["error"]["code"].integer(), -32600);
  EXPECT_TRUE(caller.call.open());
}

TEST_F(Output, AnswersToAServerThatDoesNotReadAreBounded) {
  const std::string ping = R"({"method":"ping","id":")" + std::string(163, 'x') + R"("})";
  server.set_congested(true);
  for (int i = 0; i < 6000; ++i) server.say(ping);
  const std::size_t answered = server.sent.size() - 1;
  EXPECT_EQ(answered, mebibyte / server.sent.back().text.size() + 1);
  server.set_congested(false);
  server.say(ping);
  EXPECT_EQ(server.sent.size(), answered + 2);
}

TEST_F(Output, TheServerCannotCancelACallOfOurs) {
  server.notify("notifications/cancelled", R"({"requestId":1})");
  EXPECT_TRUE(caller.call.open());
}

TEST_F(Output, AnErrorForNoCallIsAmongTheLastWordsOfAServerThatThenExits) {
  server.say(R"({"jsonrpc":"2.0","id":null,"error":"long ago"})");
  clock.advance(10s);
  server.say(R"({"error":{"message":"TOKEN is not set"}})");
  server.close(fake::exited(1));
  EXPECT_EQ(caller.endings,
            Strings{"exited: The server exited with status 1. It sent replies that match no open "
                    R"(call: no id ({"message":"TOKEN is not set"}). The call may have run.)"});
}

}  // namespace
}  // namespace mcpkeep::client
