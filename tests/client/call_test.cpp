// How a call is written, and each way in which it ends.
#include <gtest/gtest.h>

#include "base/version.hpp"
#include "client/bare_connection.hpp"

namespace mcpkeep::client {
namespace {

using namespace std::chrono_literals;

class Calls : public testing::Test, public BareConnection {
 protected:
  Caller first{*this, R"({"name":"a"})"};
  Caller second{*this};
};

TEST_F(Calls, AreCompactAndNumberedFromOne) {
  first.start(connection);
  second.start(connection);
  EXPECT_EQ(server.sent.at(0).text,
            R"({"id":1,"jsonrpc":"2.0","method":"tools/call","params":{"name":"a"}})");
  EXPECT_EQ(server.sent.at(1).id(), "2");
}

TEST_F(Calls, CarryTheModernMetaAndTheirProgressToken) {
  first.call.request.on_progress = [](json::View) {};
  first.start(connection);
  connection.speak_modern();
  second.start(connection);
  first.start(connection);
  const std::string meta =
      fmt::format(R"("{0}protocolVersion":"2026-07-28","{0}clientCapabilities":{{}},)"
                  R"("{0}clientInfo":{{"name":"mcpkeep","version":"{1}"}})",
                  "io.modelcontextprotocol/", version());
  EXPECT_EQ(server.sent.at(0).params(), R"({"name":"a","_meta":{"progressToken":1}})");
  EXPECT_EQ(server.sent.at(1).params(), R"({"_meta":{)" + meta + "}}");
  EXPECT_EQ(server.sent.back().params(),
            R"({"name":"a","_meta":{"progressToken":3,)" + meta + "}}");
}

TEST_F(Calls, LargeParamsAreHandedOverWithTheirCharge) {
  const std::string params = R"({"a":")" + std::string(mebibyte, 'x') + R"("})";
  first.call.request.params = params;
  first.call.charge.set(params.size());
  first.start(connection);
  EXPECT_TRUE(server.sent.at(0).params() == params);
  EXPECT_EQ(first.call.request.params.size(), 0U);
  EXPECT_EQ(budget.used(), 0U);
}

TEST_F(Calls, LargeParamsThatAreKeptCountAsQueuedUntilTheReply) {
  const std::string params = R"({"a":")" + std::string(100 * kibibyte, 'x') + R"("})";
  connection.speak_modern();
  first.call.request.params = params;
  first.start(connection);
  second.start(connection);
  ASSERT_EQ(server.sent.size(), 2U);
  EXPECT_EQ(connection.queued_bytes(), params.size());
  server.reply(server.sent[0], "{}");
  EXPECT_EQ(connection.queued_bytes(), 0U);
}

TEST_F(Calls, GetTheirOwnRepliesInAnyOrderAndOnlyOnce) {
  first.start(connection);
  second.start(connection);
  EXPECT_EQ(connection.open_calls(), 2U);
  server.reply(server.sent[1], R"({"n": 9007199254740993})");
  server.reply(server.sent[1], "0");
  clock.advance(1s);
  server.reply(server.sent[0], "null");
  EXPECT_EQ(first.endings, Strings{"null"});
  EXPECT_EQ(second.endings, Strings{R"({"n": 9007199254740993})"});
  EXPECT_EQ(events, Strings{"unmatched 2"});
  EXPECT_EQ(connection.open_calls(), 0U);
  EXPECT_TRUE(connection.last_used() == clock.now());
}

TEST_F(Calls, UpkeepLeavesTheServerIdle) {
  first.call.request.purpose = Request::Purpose::upkeep;
  first.start(connection);
  EXPECT_EQ(connection.open_calls(), 0U);
  clock.advance(1s);
  server.reply("tools/call", "{}");
  EXPECT_TRUE(connection.last_used() == Time());
}

TEST_F(Calls, ErrorsOfAnyShapeAreExplained) {
  for (const std::string_view error :
       {R"({"code":-1,"message":"No","data":[1]})", R"("No")", "7"}) {
    first.start(connection);
    server.refuse("tools/call", error);
  }
  first.start(connection);
  server.say(R"({"jsonrpc":"2.0","id":4})");
  EXPECT_EQ(first.endings,
            (Strings{"rpc_error: The server reported error -1: No [1]. The call may have run.",
                     "rpc_error: The server reported an error: No. The call may have run.",
                     "rpc_error: The server reported an error: 7. The call may have run.",
                     "bad_reply: The server sent a reply with neither a result nor an error. "
                     "The call may have run."}));
}

TEST_F(Calls, ATimeoutEndsOneCallAndTellsTheServer) {
  first.call.request.timeout = 2s;
  first.start(connection);
  second.start(connection);
  server.say(R"({"jsonrpc":"2.0","id":0,"result":{}})");
  clock.advance(1999ms);
  EXPECT_EQ(first.endings, Strings{});
  clock.advance(1ms);
  server.reply(server.sent[0], "1");
  server.reply(server.sent[1], "2");
  EXPECT_EQ(first.endings,
            Strings{"timeout: The server timed out: no answer within 2 s (timeout_ms). It sent "
                    "replies that match no open call: id 0. The call may have run. The server "
                    "keeps running, and a late reply will be dropped."});
  EXPECT_EQ(second.endings, Strings{"2"});
  EXPECT_EQ(server.last("notifications/cancelled").params(),
            R"({"requestId":1,"reason":"timed out"})");
}

TEST_F(Calls, ProgressReachesItsCallAndExtendsNoDeadline) {
  Strings progress;
  first.call.request.timeout = 2s;
  first.call.request.on_progress = [&](json::View params) {
    progress.emplace_back(params["progress"].text());
  };
  first.start(connection);
  second.start(connection);
  for (int step = 1; step <= 3; ++step) {
    for (const int token : {1, 2}) {
      server.notify("notifications/progress",
                    fmt::format(R"({{"progressToken":{},"progress":{}}})", token, step));
    }
    clock.advance(1s);
  }
  EXPECT_EQ(progress, (Strings{"1", "2"}));
  EXPECT_FALSE(first.call.open());
}

TEST_F(Calls, WaitInOrderWhileTheTransportIsCongested) {
  server.set_congested(true);
  first.start(connection);
  second.start(connection);
  EXPECT_EQ(connection.queued_bytes(), 14U);
  EXPECT_EQ(server.sent.size(), 0U);
  server.set_congested(false);
  EXPECT_EQ(connection.queued_bytes(), 0U);
  EXPECT_EQ(server.sent.at(0).params() + server.sent.at(1).params(), R"({"name":"a"}{})");
}

TEST_F(Calls, OneThatTimesOutInTheQueueIsNeverWritten) {
  server.set_congested(true);
  first.call.request.timeout = 1s;
  first.start(connection);
  clock.advance(1s);
  server.set_congested(false);
  EXPECT_EQ(first.endings,
            Strings{"timeout: The server timed out: no answer within 1 s (timeout_ms). It is busy "
                    "or not reading its stdin. The call was not sent. The server keeps running."});
  EXPECT_EQ(server.sent.size(), 0U);
}

TEST_F(Calls, DestroyingOneCancelsItInSilence) {
  Caller(*this).start(connection);
  EXPECT_EQ(server.sent.at(1).text, R"({"jsonrpc":"2.0","method":"notifications/cancelled",)"
                                    R"("params":{"requestId":1,"reason":"the caller has gone"}})");
  EXPECT_EQ(connection.open_calls(), 0U);
}

TEST_F(Calls, AnExitJustAfterACancellationNamesItAsTheLikelyCause) {
  first.start(connection);
  second.start(connection);
  first.call.cancel({FailureKind::cancelled, "was left"});
  first.call.cancel({FailureKind::cancelled, "was left again"});
  server.close(fake::exited(1));
  EXPECT_EQ(first.endings, Strings{"cancelled: The server was left. The call may have run."});
  EXPECT_EQ(second.endings,
            Strings{"exited: The server exited with status 1. It had just been sent "
                    "notifications/cancelled, which some servers cannot take: "
                    "\"send_cancellations\": false turns that off. The call may have run."});
}

TEST(Cancellations, CanBeTurnedOff) {
  BareConnection bare({}, {.send_cancellations = false});
  Caller(bare).start(bare.connection);
  EXPECT_EQ(bare.server.methods(), Strings{"tools/call"});
}

TEST_F(Calls, AnExitTellsWrittenFromUnsent) {
  server.delivery = fake::Delivery::written;
  first.start(connection);
  server.delivery = fake::Delivery::unsent;
  second.start(connection);
  Failure failure = fake::exited(3);
  failure.may_have_run = true;
  server.close(failure);
  second.start(connection);
  const std::string cause = "exited: The server exited with status 3. ";
  EXPECT_EQ(first.endings, Strings{cause + "The call may have run."});
  EXPECT_EQ(second.endings, Strings(2, cause + "The call was not sent."));
}

TEST_F(Calls, ACallbackMayStartItsCallAgain) {
  first.then = [&] {
    if (first.endings.size() == 1) first.start(connection);
  };
  first.start(connection);
  server.write("{\"id\":1,\"result\":{\"a\":1}}\n{\"id\":2,\"result\":{\"a\":2}}\n");
  EXPECT_EQ(first.endings, (Strings{R"({"a":1})", R"({"a":2})"}));
}

TEST_F(Calls, ACallbackMayDestroyOtherCallsAndTheFailureItWasGiven) {
  auto doomed = std::make_unique<Caller>(*this);
  auto failure = std::make_unique<Failure>(Failure{FailureKind::shutting_down, "was stopped"});
  first.then = [&] {
    doomed.reset();
    failure.reset();
  };
  first.start(connection);
  doomed->start(connection);
  second.start(connection);
  connection.stop();
  connection.fail_all(*failure);
  EXPECT_EQ(second.endings,
            Strings{"shutting_down: The server was stopped. The call may have run."});
  EXPECT_EQ(server.methods(), Strings(3, "tools/call"));
}

}  // namespace
}  // namespace mcpkeep::client
