// `replicas` and `max_concurrency`, by an injected clock.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "gateway/call.hpp"
#include "gateway/server_control.hpp"
#include "pool/fake_pool.hpp"

namespace mcpkeep::gateway {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

config::Server scaled(std::size_t replicas, std::size_t max_concurrency) {
  config::Server server = fake::server_named("s");
  server.protocol = config::Protocol::modern;
  server.replicas = replicas;
  server.max_concurrency = max_concurrency;
  return server;
}

struct Errand {
  std::unique_ptr<Call> call;
  std::string outcome;  // "ok", or a kind of failure
  bool may_have_run = false;
};

struct Crowd : fake::PoolWorld {
  explicit Crowd(config::Server server) : gateway(context, *pool, {std::move(server)}) {}

  Caller& client(bool has_session = false) {
    Caller& caller = callers.emplace_back(gateway);
    caller.traits.is_known = true;
    caller.traits.has_session = has_session;
    return caller;
  }

  // The word is the call's only argument.
  Errand& call(const std::string& word, Caller* caller = nullptr,
               Request request = {.name = "echo"}) {
    Errand& errand = errands[word];
    const std::string arguments = fmt::format(R"({{"word":"{}"}})", word);
    request.arguments = json::View::trusted(arguments);
    errand.call = std::make_unique<Call>(context);
    errand.call->start(
        (caller != nullptr ? *caller : gateway.plain_caller()).link(gateway.servers().front()),
        request, [&errand](const Outcome& outcome) {
          errand.outcome += outcome ? "ok" : name_of(outcome.error().kind);
          errand.may_have_run = outcome || outcome.error().may_have_run;
        });
    settle();
    return errand;
  }

  void start(std::size_t process) {
    processes.at(process).reply("server/discover", fake::discovery);
    processes.at(process).reply("tools/list", R"({"tools":[{"name":"echo"}]})");
    settle();
  }

  // That many idle processes, which have had calls that `sent_to` leaves out.
  void grow_to(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      call(fmt::format("_{}", i));
      start(i);
    }
    for (std::size_t i = 0; i < count; ++i) answer(fmt::format("_{}", i));
  }

  static std::string word_in(const fake::Sent& message) {
    return message.view()["params"]["arguments"]["word"].string();
  }

  Words sent_to(std::size_t process) const {
    Words words;
    for (const fake::Sent& message : processes.at(process).sent) {
      const std::string word = word_in(message);
      if (!word.empty() && word[0] != '_') words.push_back(word);
    }
    return words;
  }

  void answer(const std::string& word) {
    for (fake::Process& process : processes) {
      const auto found = std::ranges::find(process.sent, word, word_in);
      if (found == process.sent.end()) continue;
      process.reply(*found, "{}");
      return settle();
    }
    throw std::logic_error(word + " was never sent");
  }

  void crash(std::size_t process) {
    processes.at(process).close(fake::exited(1));
    settle();
  }

  void reload(config::Server server) {
    gateway.reconfigure({std::move(server)});
    settle();
  }

  Gateway gateway;
  std::list<Caller> callers;
  std::map<std::string, Errand> errands;
};

TEST(CallQueue, ClientsAreServedOneAfterAnotherAndEachInItsOwnOrder) {
  Crowd crowd(scaled(1, 1));
  crowd.grow_to(1);
  Caller& greedy = crowd.client();
  Caller& modest = crowd.client();
  for (const char* word : {"a1", "a2", "a3", "a4"}) crowd.call(word, &greedy);
  for (const char* word : {"b1", "b2"}) crowd.call(word, &modest);
  crowd.call("c1");
  for (std::size_t open = 1; open <= 7; ++open) {
    ASSERT_EQ(crowd.sent_to(0).size(), open);
    crowd.answer(crowd.sent_to(0).back());
  }
  EXPECT_EQ(crowd.sent_to(0), (Words{"a1", "a2", "b1", "c1", "a3", "b2", "a4"}));
}

TEST(CallQueue, AStopFailsTheCallsThatWaitAndNothingStartsForThem) {
  Crowd crowd(scaled(2, 1));
  crowd.grow_to(2);
  for (const char* word : {"open1", "open2", "waits1"}) crowd.call(word);
  crowd.call("waits2", &crowd.client());
  gateway::ServerControl control(*crowd.pool, crowd.clock);
  control.stop(crowd.pool->groups(), [](auto, const auto&) {});
  crowd.crash(0);
  crowd.crash(1);
  for (const char* word : {"open1", "open2", "waits1", "waits2"}) {
    EXPECT_EQ(crowd.errands[word].outcome, "cancelled") << word;
    EXPECT_EQ(crowd.errands[word].may_have_run, word[0] == 'o') << word;
  }
  EXPECT_EQ(crowd.processes.size(), 2U);
}

TEST(CallQueue, TheWaitCountsTowardsTheTimeoutAndACallThatWasNeverSentSaysSo) {
  Crowd crowd(scaled(1, 1));
  crowd.grow_to(1);
  crowd.call("first");
  const Errand& second = crowd.call("second");
  const Errand& third = crowd.call("third");
  crowd.clock.advance(20s);
  crowd.answer("first");
  crowd.clock.advance(10s - 1ms);
  EXPECT_EQ(second.outcome + third.outcome, "");
  crowd.clock.advance(1ms);
  EXPECT_EQ(std::pair(second.outcome, second.may_have_run),
            std::pair(std::string("timeout"), true));
  EXPECT_EQ(std::pair(third.outcome, third.may_have_run), std::pair(std::string("timeout"), false));
  EXPECT_EQ(crowd.sent_to(0), (Words{"first", "second"}));
}

TEST(CallQueue, ACallWhoseTimeRanOutDuringARestartIsNotSent) {
  Crowd crowd(scaled(1, 1));
  crowd.grow_to(1);
  crowd.clock.advance(pool::Backoff::sustained);
  crowd.call("first");
  const Errand& second = crowd.call("second");
  crowd.crash(0);
  crowd.clock.advance(31s);
  crowd.start(1);
  EXPECT_EQ(second.outcome, "timeout");
  EXPECT_EQ(crowd.sent_to(1), Words{});
}

TEST(CallQueue, ACallThatLeavesTheQueueIsNeverSentAndOneThatLeavesTheServerMakesRoom) {
  Crowd crowd(scaled(1, 1));
  crowd.grow_to(1);
  for (const char* word : {"open", "left", "next"}) crowd.call(word);
  crowd.errands.erase("left");
  crowd.errands.erase("open");
  crowd.settle();
  EXPECT_EQ(crowd.sent_to(0), (Words{"open", "next"}));
}

TEST(CallQueue, TheEndOfARequestThatHadNoTurnWakesTheQueue) {
  Crowd crowd(scaled(1, 0));
  crowd.grow_to(1);
  crowd.call("old");
  crowd.reload(scaled(1, 1));
  crowd.call("new");
  EXPECT_EQ(crowd.sent_to(0), Words{"old"});
  crowd.answer("old");
  crowd.answer("new");

  crowd.call("list", nullptr, {.method = "resources/list", .only_looks = true});
  crowd.call("last");
  EXPECT_EQ(crowd.sent_to(0).back(), "list");
  crowd.errands.erase("list");
  crowd.settle();
  EXPECT_EQ(crowd.sent_to(0).back(), "last");
}

TEST(CallQueue, AReloadReachesTheCallsThatWait) {
  Crowd crowd(scaled(1, 1));
  crowd.grow_to(1);
  for (const char* word : {"a", "b", "c"}) crowd.call(word);
  crowd.reload(scaled(1, 2));
  EXPECT_EQ(crowd.sent_to(0), (Words{"a", "b"}));

  config::Server denying = scaled(1, 0);
  denying.tools.deny = {"echo"};
  crowd.reload(denying);
  EXPECT_EQ(crowd.errands["c"].outcome, "unknown_tool");
  EXPECT_EQ(crowd.sent_to(0), (Words{"a", "b"}));
}

TEST(CallQueue, CallsThatWaitMoveToTheSuccessorOfAChangedEntry) {
  Crowd crowd(scaled(1, 1));
  crowd.grow_to(1);
  crowd.call("open");
  crowd.call("waiting");
  config::Server changed = scaled(1, 1);
  changed.launch.args = {"--other"};
  crowd.reload(changed);
  crowd.answer("open");
  crowd.clock.advance(1s);
  if (crowd.processes[0].stopped()) crowd.crash(0);
  crowd.start(1);
  EXPECT_EQ(crowd.sent_to(0), Words{"open"});
  EXPECT_EQ(crowd.sent_to(1), Words{"waiting"});
}

TEST(Replicas, StartOnlyWhenCallsOverlapAndNeverPassTheirNumber) {
  Crowd crowd(scaled(3, 1));
  crowd.grow_to(1);
  crowd.call("alone");
  crowd.answer("alone");
  crowd.call("a");
  EXPECT_EQ(crowd.processes.size(), 1U);
  crowd.call("b");
  EXPECT_EQ(crowd.processes.size(), 2U);
  for (const char* word : {"c", "d", "e"}) crowd.call(word);
  ASSERT_EQ(crowd.processes.size(), 3U);
  crowd.start(1);
  crowd.start(2);
  crowd.answer("c");
  EXPECT_EQ(crowd.sent_to(0), (Words{"alone", "a"}));
  EXPECT_EQ(crowd.sent_to(1), Words{"b"});
  EXPECT_EQ(crowd.sent_to(2), (Words{"c", "d"}));
  EXPECT_EQ(crowd.processes.size(), 3U);
}

TEST(Replicas, OneThatIsSlowToStartDelaysCallsOnlyInItsFirstSecond) {
  Crowd crowd(scaled(2, 0));
  crowd.grow_to(1);
  crowd.call("a");
  crowd.call("b");
  crowd.clock.advance(999ms);
  EXPECT_EQ(crowd.sent_to(0), Words{"a"});
  crowd.clock.advance(1ms);
  crowd.call("c");
  EXPECT_EQ(crowd.sent_to(0), (Words{"a", "b", "c"}));
}

TEST(Replicas, ASessionStaysWithItsProcessWhileOthersGoWhereThereIsRoom) {
  Crowd crowd(scaled(2, 1));
  crowd.grow_to(2);
  Caller& session = crowd.client(true);
  crowd.call("x");
  crowd.call("s1", &session);
  crowd.answer("x");
  crowd.call("s2", &session);
  crowd.call("y");
  crowd.answer("y");
  EXPECT_EQ(crowd.sent_to(1), Words{"s1"});
  crowd.answer("s1");
  EXPECT_EQ(crowd.sent_to(0), (Words{"x", "y"}));
  EXPECT_EQ(crowd.sent_to(1), (Words{"s1", "s2"}));
}

TEST(Replicas, AnIdleOneOfAnotherKeyGetsNoCall) {
  Crowd crowd(scaled(2, 1));
  const auto holder_of = [&](const char* account) {
    return &crowd.callers.emplace_back(crowd.gateway,
                                       std::make_shared<Key>(Key{.account = account}));
  };
  crowd.call("a1", holder_of("a"));
  crowd.start(0);
  crowd.answer("a1");
  Caller* const other = holder_of("b");
  crowd.call("b1", other);
  ASSERT_EQ(crowd.processes.size(), 2U);
  crowd.start(1);
  crowd.call("b2", other);
  ASSERT_EQ(crowd.processes.size(), 3U);
  crowd.start(2);
  EXPECT_EQ(crowd.sent_to(0), Words{"a1"});
  EXPECT_EQ(crowd.sent_to(1), Words{"b1"});
  EXPECT_EQ(crowd.sent_to(2), Words{"b2"});
}

TEST(Replicas, ThoseThatLightLoadDoesNotNeedStopWhenIdle) {
  config::Server server = scaled(3, 1);
  server.idle_timeout = 10s;
  Crowd crowd(server);
  crowd.grow_to(3);
  for (int i = 0; i < 10; ++i) {
    EXPECT_FALSE(crowd.processes[1].stopped());
    crowd.call(std::to_string(i));
    crowd.answer(std::to_string(i));
    crowd.clock.advance(1s);
  }
  EXPECT_FALSE(crowd.processes[0].stopped());
  EXPECT_TRUE(crowd.processes[1].stopped());
  EXPECT_TRUE(crowd.processes[2].stopped());
}

TEST(Replicas, OneThatDiesTakesOnlyItsOpenCall) {
  Crowd crowd(scaled(2, 1));
  crowd.grow_to(2);
  Caller& session = crowd.client(true);
  crowd.call("x");
  crowd.call("s1", &session);
  crowd.call("s2", &session);
  crowd.crash(1);
  EXPECT_EQ(crowd.errands["s1"].outcome, "exited");
  crowd.answer("x");
  crowd.answer("s2");
  EXPECT_EQ(crowd.sent_to(0), (Words{"x", "s2"}));
  EXPECT_EQ(crowd.errands["s2"].outcome, "ok");
}

TEST(Replicas, ACallDoesNotWaitForOneThatStartsWhileAnotherIsFree) {
  Crowd crowd(scaled(2, 1));
  crowd.grow_to(2);
  crowd.clock.advance(pool::Backoff::sustained);
  Caller& early = crowd.client();
  crowd.call("early", &early);
  crowd.answer("early");
  crowd.crash(0);
  crowd.call("a");
  crowd.call("b");
  ASSERT_EQ(crowd.processes.size(), 3U);
  crowd.answer("a");
  crowd.answer("b");
  crowd.call("c", &early);
  EXPECT_EQ(crowd.sent_to(1), (Words{"a", "b", "c"}));
}

TEST(Replicas, OneThatCannotStartFailsNoCallAndBacksOff) {
  Crowd crowd(scaled(2, 1));
  crowd.grow_to(1);
  for (const char* word : {"a", "b", "c"}) crowd.call(word);
  crowd.processes.at(1).reply("server/discover", fake::discovery);
  crowd.crash(1);
  crowd.answer("a");
  EXPECT_EQ(crowd.processes.size(), 2U);
  crowd.clock.advance(1s);
  crowd.call("d");
  ASSERT_EQ(crowd.processes.size(), 3U);
  crowd.processes[2].reply("server/discover", fake::discovery);
  crowd.crash(2);
  crowd.clock.advance(1s);
  for (const char* word : {"b", "c", "d"}) crowd.answer(word);
  EXPECT_EQ(crowd.processes.size(), 3U);
  for (const auto& [word, errand] : crowd.errands) EXPECT_EQ(errand.outcome, "ok") << word;
}

TEST(Replicas, OneThatLeftACallUnansweredIsPassedOver) {
  Crowd crowd(scaled(2, 1));
  crowd.grow_to(2);
  crowd.call("stuck");
  crowd.clock.advance(30s);
  crowd.call("next");
  EXPECT_EQ(crowd.sent_to(1), Words{"next"});
}

TEST(Replicas, ThoseThatAReloadHasMadeTooManyGetNoMoreCalls) {
  Crowd crowd(scaled(3, 1));
  crowd.grow_to(3);
  crowd.reload(scaled(2, 1));
  for (const char* word : {"a", "b", "c"}) crowd.call(word);
  crowd.answer("b");
  EXPECT_EQ(crowd.sent_to(1), (Words{"b", "c"}));
  EXPECT_EQ(crowd.sent_to(2), Words{});
}

TEST(Replicas, WhateverHappensEachCallEndsOnceIsSentOnceAndNoProcessHasTwo) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& steps) {
    config::Server server = scaled(3, 1);
    server.timeout = 0ms;
    Crowd crowd(server);
    Caller* const clients[] = {nullptr, &crowd.client(), &crowd.client(true), &crowd.client(true)};
    const auto open_at = [&](std::size_t process) {
      Words words = crowd.sent_to(process);
      std::erase_if(words, [&](const auto& word) { return !crowd.errands[word].outcome.empty(); });
      return words;
    };
    const auto work = [&](std::size_t process) {
      if (crowd.processes[process].closed() || crowd.processes[process].destroyed()) return;
      if (crowd.processes[process].sent.size() == 1) return crowd.start(process);
      for (const std::string& word : open_at(process)) crowd.answer(word);
    };
    for (const std::uint8_t step : steps) {
      const std::size_t count = crowd.processes.size();
      const std::size_t process = count - 1 - step / 8 % std::clamp<std::size_t>(count, 1, 4);
      if (step % 8 < 3 || count == 0) {
        crowd.call(std::to_string(crowd.errands.size()), clients[step / 8 % 4]);
      } else if (step % 8 < 6) {
        work(process);
      } else if (step % 8 == 6) {
        crowd.clock.advance(Duration(step * 2));
      } else if (!crowd.processes[process].destroyed() &&
                 crowd.processes[process].sent.size() > 1) {
        crowd.crash(process);
      }
      RC_ASSERT(crowd.gateway.servers().front().group()->copies() <= 3U);
      for (std::size_t i = 0; i < crowd.processes.size(); ++i) RC_ASSERT(open_at(i).size() <= 1U);
    }
    for (std::size_t round = 0; round <= steps.size() + 1; ++round) {
      for (std::size_t i = 0; i < crowd.processes.size(); ++i) work(i);
    }
    std::map<std::string, int> sendings;
    for (std::size_t i = 0; i < crowd.processes.size(); ++i) {
      for (const std::string& word : crowd.sent_to(i)) ++sendings[word];
    }
    for (const auto& [word, errand] : crowd.errands) {
      RC_ASSERT(errand.outcome == "ok" || errand.outcome == "exited");
      RC_ASSERT(sendings[word] == (errand.may_have_run ? 1 : 0));
    }
  }));
}

TEST(Stats, CountEachCallOnceInItsBucketAndKeepTheLastSixtyDurations) {
  Crowd crowd(scaled(1, 0));
  crowd.grow_to(1);
  for (int i = 1; i <= 61; ++i) {
    crowd.call(std::to_string(i));
    crowd.clock.advance(Duration(i));
    i < 61 ? crowd.answer(std::to_string(i)) : crowd.errands.clear();
  }
  const Stats& stats = crowd.gateway.servers().front().stats();
  EXPECT_EQ(stats.calls(), 62U);
  EXPECT_EQ(stats.failures(), 1U);
  EXPECT_EQ(stats.failures(FailureKind::cancelled), 1U);
  EXPECT_EQ(stats.total(), 1891ms);
  EXPECT_EQ(stats.histogram(), (std::array<std::uint64_t, 16>{2, 1, 3, 5, 15, 25, 11}));
  ASSERT_EQ(stats.recent().size(), 60U);
  EXPECT_EQ(stats.recent().front(), 2ms);
  EXPECT_EQ(stats.recent().back(), 61ms);
  EXPECT_EQ(crowd.gateway.traffic.open, 0U);
}

}  // namespace
}  // namespace mcpkeep::gateway
