// How a run ends, from each of its states.
#include <gtest/gtest.h>

#include "client/run.hpp"

namespace mcpkeep::client {
namespace {

using namespace std::chrono_literals;

Failure idle() {
  return {FailureKind::shutting_down, "was idle"};
}

enum class Point { spawning, probing, initializing, listing, ready, refreshing };

class AtAnyPoint : public testing::TestWithParam<Point>, public ClientRun {
 protected:
  AtAnyPoint() {
    const Point point = GetParam();
    start_congested = point == Point::spawning;
    start();
    if (point >= Point::initializing) last().refuse("server/discover", no_such_method);
    if (point >= Point::listing) last().reply("initialize", fake::initialized);
    if (point >= Point::ready) last().reply("tools/list", page("a"));
    if (point >= Point::refreshing) {
      client->refresh();
      clock.advance(1s);
    }
    events.clear();
  }
};

TEST_P(AtAnyPoint, AStopWritesNothingMoreAndIsNoFailure) {
  const Strings written = last().methods();
  client->stop(idle());
  client->stop(idle());
  client->refresh();
  EXPECT_TRUE(last().stopped());
  EXPECT_FALSE(clock.next());
  last().set_congested(false);
  if (!written.empty()) last().reply(written.back(), page("late"));
  last().notify("notifications/tools/list_changed");
  last().say(R"({"id":1,"method":"ping"})");
  last().close();
  clock.advance(1h);
  EXPECT_EQ(events, Strings{"ended: exited with status 0"});
  EXPECT_EQ(processes.size(), 1U);
  EXPECT_EQ(last().methods(), written);
}

TEST_P(AtAnyPoint, DestructionEndsTheServerAndLeavesNothingBehind) {
  client.reset();
  EXPECT_TRUE(last().destroyed());
  EXPECT_FALSE(clock.next());
  EXPECT_EQ(events, Strings{});
}

TEST_P(AtAnyPoint, AStopJustAfterAnExitStartsNoSecondProcess) {
  last().close(fake::exited(1));
  events.clear();
  client->stop(idle());
  clock.advance(1h);
  EXPECT_EQ(events, Strings{"ended: exited with status 1"});
  EXPECT_EQ(processes.size(), 1U);
}

TEST_P(AtAnyPoint, DestructionJustAfterAnExitIsSilent) {
  last().close(fake::exited(1));
  events.clear();
  client.reset();
  clock.advance(1h);
  EXPECT_EQ(events, Strings{});
  EXPECT_EQ(processes.size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Client, AtAnyPoint,
                         testing::Values(Point::spawning, Point::probing, Point::initializing,
                                         Point::listing, Point::ready, Point::refreshing));

class Ending : public testing::Test, public ClientRun {
 protected:
  void open_a_call() {
    greet().reply("tools/list", page("a"));
    events.clear();
    caller.start(client->connection());
  }

  Caller caller{*this};
};

TEST_F(Ending, ADeathReachesTheListenerBeforeTheOpenCalls) {
  open_a_call();
  last().stderr_tail = "Traceback";
  last().close(fake::exited(1));
  EXPECT_EQ(caller.endings,
            Strings{"exited: The server exited with status 1. The call may have "
                    "run. It will be started again.\nLast of its stderr:\nTraceback"});
  clock.advance(0ms);
  EXPECT_EQ(events,
            (Strings{"exited: The server exited with status 1.\nLast of its stderr:\nTraceback",
                     "ended: exited with status 1"}));
}

TEST_F(Ending, AFailedSpawnKeepsItsStage) {
  start_congested = true;
  start();
  last().close({FailureKind::program_not_found, "has no program", Stage::spawn});
  EXPECT_EQ(events, Strings{"program_not_found: The server has no program."});
}

TEST_F(Ending, ACallMayOutliveItsClient) {
  open_a_call();
  client.reset();
  EXPECT_EQ(caller.endings,
            Strings{"shutting_down: The server was stopped. The call may have run."});
}

TEST_F(Ending, ACallbackMayStopTheClient) {
  open_a_call();
  Caller other(*this);
  other.start(client->connection());
  caller.then = other.then = [&] { client->stop(idle()); };
  last().say(R"([{"jsonrpc":"2.0","id":3,"result":{}},{"jsonrpc":"2.0","id":4,"result":{}}])");
  EXPECT_EQ(caller.endings, Strings{"{}"});
  EXPECT_EQ(other.endings, Strings{"shutting_down: The server was idle. The call may have run."});
}

TEST_F(Ending, AStartThatTimesOutIsNotCancelledAndNotesAReplyThatComesAtTheEnd) {
  start({mcp::Era::legacy});
  last().stderr_tail = "Downloading";
  clock.advance(120s);
  EXPECT_EQ(events, Strings{"timeout: The server timed out during the handshake: no answer within "
                            "120 s (startup_timeout_ms).\nLast of its stderr:\nDownloading"});
  EXPECT_EQ(last().sent.size(), 1U);
  EXPECT_FALSE(client->answered_only_at_end());
  last().reply("initialize", fake::initialized);
  EXPECT_TRUE(client->answered_only_at_end());
  last().close();
  EXPECT_EQ(events.size(), 1U);
}

}  // namespace
}  // namespace mcpkeep::client
