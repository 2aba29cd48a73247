// Finding the era, against each way in which real servers meet the probe.
#include <gtest/gtest.h>

#include "base/version.hpp"
#include "client/run.hpp"

namespace mcpkeep::client {
namespace {

using namespace std::chrono_literals;
using mcp::Era;

constexpr const char* discover = "server/discover";
constexpr const char* initialize = "initialize";
constexpr std::string_view modern_only =
    R"({"code":-32022,"message":"Unsupported","data":{"supported":["2026-07-28"]}})";

class Opens : public testing::Test, public ClientRun {
 protected:
  // Finishes the start, and gives the revision that was agreed.
  std::string agreed() {
    const bool stamped = static_cast<bool>(last().last("tools/list").view()["params"]["_meta"]);
    last().reply("tools/list", page("a"));
    EXPECT_EQ(events, Strings{"listed a"});
    EXPECT_EQ(stamped, catalog.value().greeting.era == Era::modern);
    return catalog.value().greeting.version;
  }

  void expect_a_second_start_without_the_probe() {
    last().close(fake::exited(1));
    clock.advance(0ms);
    ASSERT_EQ(processes.size(), 2U);
    EXPECT_TRUE(processes[0].destroyed());
    EXPECT_EQ(last().methods(), Strings{initialize});
    EXPECT_TRUE(client->probe_was_fatal());
  }
};

TEST_F(Opens, AModernServerWithOneRequest) {
  start();
  last().reply(discover, fake::discovery);
  EXPECT_EQ(agreed(), "2026-07-28");
  EXPECT_EQ(last().methods(), (Strings{discover, "tools/list"}));
  EXPECT_EQ(last().sent[0].params(), last().sent[1].params());
}

TEST_F(Opens, ALegacyServerOnTheSamePipeWhateverItAnswersToTheProbe) {
  for (const std::string_view answer : {
           R"("id":1,"error":{"code":-32601})",  // TypeScript 1.x
           R"("id":1,"error":{"code":-32602})",  // Python 1.9.4 and later
           R"("id":null,"error":{"code":-32700})",
           R"("id":1,"error":{"code":-32022,"data":{"supported":["2025-11-25"]}})",
           R"("id":1,"result":{"supportedVersions":["2025-11-25"]})",
           R"("id":1,"result":{})",
           R"("id":1,"result":Nil)",
       }) {
    SCOPED_TRACE(answer);
    events.clear();
    start();
    last().say(fmt::format(R"({{"jsonrpc":"2.0",{}}})", answer));
    last().reply(initialize, fake::initialized);
    EXPECT_EQ(agreed(), "2025-11-25");
    EXPECT_EQ(last().methods(),
              (Strings{discover, initialize, "notifications/initialized", "tools/list"}));
  }
  EXPECT_EQ(last().last(initialize).params(),
            fmt::format(R"({{"protocolVersion":"2025-11-25","capabilities":{{}},)"
                        R"("clientInfo":{{"name":"mcpkeep","version":"{}"}}}})",
                        version()));
}

TEST_F(Opens, ASilentServerUnderASecondAfterItReadsTheProbe) {
  start_congested = true;
  start_delivery = fake::Delivery::written;
  start();
  clock.advance(1s);
  last().set_congested(false);
  clock.advance(60s);
  last().read_all();
  clock.advance(799ms);
  EXPECT_EQ(last().methods(), Strings{discover});
  clock.advance(1ms);
  last().reply(initialize, fake::initialized);
  EXPECT_EQ(agreed(), "2025-11-25");
  EXPECT_EQ(last().methods(),
            (Strings{discover, initialize, "notifications/initialized", "tools/list"}));
}

// Python 1.9.3
TEST_F(Opens, AServerThatIsSilentAndThenExitsOnInitialize) {
  start();
  clock.advance(1s);
  EXPECT_EQ(last().methods(), (Strings{discover, initialize}));
  expect_a_second_start_without_the_probe();
  last().reply(initialize, fake::initialized);
  EXPECT_EQ(agreed(), "2025-11-25");
}

// rmcp 1.7
TEST_F(Opens, AServerThatExitsOnTheProbe) {
  start();
  expect_a_second_start_without_the_probe();
  last().reply(initialize, fake::initialized);
  EXPECT_EQ(agreed(), "2025-11-25");
}

TEST_F(Opens, NoThirdProcess) {
  start();
  expect_a_second_start_without_the_probe();
  last().close(fake::exited(2));
  clock.advance(0ms);
  EXPECT_EQ(events, (Strings{"exited: The server exited with status 2 during the handshake.",
                             "ended: exited with status 2"}));
  EXPECT_EQ(processes.size(), 2U);
}

TEST_F(Opens, NoSecondProcessIfTheProbeWasNeverRead) {
  start_delivery = fake::Delivery::written;
  start();
  last().close(fake::exited(1));
  clock.advance(0ms);
  EXPECT_EQ(events, (Strings{"exited: The server exited with status 1 during the handshake.",
                             "ended: exited with status 1"}));
  EXPECT_EQ(processes.size(), 1U);
}

TEST_F(Opens, BothProcessesUnderOneDeadline) {
  start();
  clock.advance(100s);
  expect_a_second_start_without_the_probe();
  clock.advance(20s);
  EXPECT_EQ(events, Strings{"timeout: The server timed out during the handshake: no answer within "
                            "120 s (startup_timeout_ms)."});
}

// A launcher such as `docker run` reads the probe long before the server does.
class OpensLate : public Opens {
 protected:
  OpensLate() {
    start();
    clock.advance(2s);
  }
};

// TypeScript 2.x
TEST_F(OpensLate, AServerOfBothErasInTheOneThatItEndsUpIn) {
  last().reply(discover, fake::discovery);
  last().reply(initialize, fake::initialized);
  EXPECT_EQ(agreed(), "2025-11-25");
}

// Python 2.x
TEST_F(OpensLate, AServerWhoseEraTheProbePinned) {
  last().reply(discover, fake::discovery);
  last().refuse(initialize, modern_only);
  EXPECT_EQ(agreed(), "2026-07-28");
}

TEST_F(OpensLate, AServerThatRefusesInitializeBeforeItAnswersTheProbe) {
  last().refuse(initialize, modern_only);
  last().reply(last().sent[0], fake::discovery);
  last().reply(discover, fake::discovery);
  EXPECT_EQ(agreed(), "2026-07-28");
  EXPECT_EQ(last().methods(), (Strings{discover, initialize, discover, "tools/list"}));
}

TEST_F(OpensLate, AModernServerThatIgnoresInitialize) {
  last().reply(discover, fake::discovery);
  clock.advance(750ms);
  EXPECT_EQ(agreed(), "2026-07-28");
}

TEST_F(OpensLate, ALegacyServerWithOneInitialize) {
  last().refuse(discover, no_such_method);
  last().reply(initialize, fake::initialized);
  EXPECT_EQ(agreed(), "2025-11-25");
  EXPECT_EQ(last().sent.size(), 4U);
}

TEST_F(Opens, ARememberedLegacyServerThatHasBecomeModern) {
  start({Era::legacy});
  last().refuse(initialize, no_such_method);
  last().reply(discover, fake::discovery);
  EXPECT_EQ(agreed(), "2026-07-28");
}

TEST_F(Opens, WithTheRevisionThatTheServerAnswers) {
  greet(R"({"protocolVersion":"2025-03-26"})");
  EXPECT_EQ(agreed(), "2025-03-26");
  events.clear();
  greet("{}");
  EXPECT_EQ(agreed(), "2024-11-05");
}

TEST_F(Opens, WithAnOlderRevisionIfOursIsRefused) {
  start({Era::legacy});
  last().refuse(initialize, R"({"code":-32602,"data":{"supported":["2024-11-05","2025-06-18"]}})");
  EXPECT_EQ(last().sent.at(1).view()["params"]["protocolVersion"].string(), "2025-06-18");
}

using Refuses = Opens;

TEST_F(Refuses, RevisionsThatItDoesNotKnow) {
  greet(R"({"protocolVersion":"1999-01-01"})");
  EXPECT_EQ(last().methods(), Strings{initialize});
  EXPECT_TRUE(last().stopped());
  start();
  last().refuse(discover, R"({"code":-32022,"data":{"supported":["2099-01-01"]}})");
  const auto failure = [](std::string_view offered) {
    return fmt::format(
        "unsupported_version: The server offered an unsupported protocol version during the "
        "handshake: {}. mcpkeep speaks 2024-11-05 to 2026-07-28.",
        offered);
  };
  EXPECT_EQ(events, (Strings{failure(R"("1999-01-01")"), failure(R"(["2099-01-01"])")}));
}

TEST_F(Refuses, WithTheAnswerToInitializeIfTheProbeFaresNoBetter) {
  const auto refuse = [&] {
    start({Era::legacy});
    last().refuse(initialize, R"({"code":1,"message":"No token"})");
  };
  refuse();
  last().refuse(discover, no_such_method);
  refuse();
  clock.advance(750ms);
  refuse();
  last().close(fake::exited(1));
  const std::string refusal =
      "rpc_error: The server reported error 1 during the handshake: No token.";
  EXPECT_EQ(events, (Strings{refusal, refusal,
                             "exited: The server exited with status 1 during the handshake. "
                             "Before that it reported error 1: No token."}));
}

TEST_F(Refuses, TheOtherEraIfOneIsSet) {
  start({Era::legacy, true});
  last().refuse(initialize, no_such_method);
  EXPECT_EQ(last().methods(), Strings{initialize});
  start({Era::modern, true});
  clock.advance(10s);
  last().reply(discover, R"({"supportedVersions":["2025-11-25"]})");
  EXPECT_EQ(last().methods(), Strings{discover});
  EXPECT_EQ(events,
            (Strings{"rpc_error: The server reported error -32601 during the handshake: No.",
                     "unsupported_version: The server offered an unsupported protocol version "
                     R"(during the handshake: ["2025-11-25"]. Its "protocol" is set to "modern": )"
                     R"("auto" also speaks the older revisions.)"}));
}

}  // namespace
}  // namespace mcpkeep::client
