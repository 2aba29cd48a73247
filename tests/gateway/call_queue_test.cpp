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

struct TrackedCall {
  std::unique_ptr<Call> call;
  std::string outcome;  // "ok", or a kind of failure
  bool may_have_run = false;
};

struct QueueRig : fake::PoolWorld {
  explicit QueueRig(config::Server server) : gateway(context, supervisor, {std::move(server)}) {}

  Caller& client(bool has_session = false) {
    Caller& caller = callers.emplace_back(gateway);
    caller.traits.is_known = true;
    caller.traits.has_session = has_session;
    return caller;
  }

  // The word is the call's only argument.
  TrackedCall& call(const std::string& word, Caller* caller = nullptr,
                    Request request = {.name = "echo"}) {
    TrackedCall& tracked = calls[word];
    const std::string arguments = fmt::format(R"({{"word":"{}"}})", word);
    request.arguments = json::View::trusted(arguments);
    tracked.call = std::make_unique<Call>(context);
    tracked.call->start(
        (caller != nullptr ? *caller : gateway.plain_caller()).binding(gateway.servers().front()),
        request, [&tracked](const Outcome& outcome) {
          tracked.outcome += outcome ? "ok" : name_of(outcome.error().kind);
          tracked.may_have_run = outcome || outcome.error().may_have_run;
        });
    settle();
    return tracked;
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

  Supervisor supervisor{*pool};
  Gateway gateway;
  std::list<Caller> callers;
  std::map<std::string, TrackedCall> calls;
};

TEST(CallQueue, ClientsAreServedOneAfterAnotherAndEachInItsOwnOrder) {
  QueueRig rig(scaled(1, 1));
  rig.grow_to(1);
  Caller& greedy = rig.client();
  Caller& modest = rig.client();
  for (const char* word : {"a1", "a2", "a3", "a4"}) rig.call(word, &greedy);
  for (const char* word : {"b1", "b2"}) rig.call(word, &modest);
  rig.call("c1");
  for (std::size_t open = 1; open <= 7; ++open) {
    ASSERT_EQ(rig.sent_to(0).size(), open);
    rig.answer(rig.sent_to(0).back());
  }
  EXPECT_EQ(rig.sent_to(0), (Words{"a1", "a2", "b1", "c1", "a3", "b2", "a4"}));
}

TEST(CallQueue, AStopFailsTheCallsThatWaitAndNothingStartsForThem) {
  QueueRig rig(scaled(2, 1));
  rig.grow_to(2);
  for (const char* word : {"open1", "open2", "waits1"}) rig.call(word);
  rig.call("waits2", &rig.client());
  ServerControl control(rig.supervisor);
  control.stop("s", [](auto, const auto&) {});
  rig.crash(0);
  rig.crash(1);
  for (const char* word : {"open1", "open2", "waits1", "waits2"}) {
    EXPECT_EQ(rig.calls[word].outcome, "cancelled") << word;
    EXPECT_EQ(rig.calls[word].may_have_run, word[0] == 'o') << word;
  }
  EXPECT_EQ(rig.processes.size(), 2U);
}

TEST(CallQueue, TheWaitCountsTowardsTheTimeoutAndACallThatWasNeverSentSaysSo) {
  QueueRig rig(scaled(1, 1));
  rig.grow_to(1);
  rig.call("first");
  const TrackedCall& second = rig.call("second");
  const TrackedCall& third = rig.call("third");
  rig.clock.advance(20s);
  rig.answer("first");
  rig.clock.advance(10s - 1ms);
  EXPECT_EQ(second.outcome + third.outcome, "");
  rig.clock.advance(1ms);
  EXPECT_EQ(std::pair(second.outcome, second.may_have_run),
            std::pair(std::string("timeout"), true));
  EXPECT_EQ(std::pair(third.outcome, third.may_have_run), std::pair(std::string("timeout"), false));
  EXPECT_EQ(rig.sent_to(0), (Words{"first", "second"}));
}

TEST(CallQueue, ACallWhoseTimeRanOutDuringARestartIsNotSent) {
  QueueRig rig(scaled(1, 1));
  rig.grow_to(1);
  rig.clock.advance(pool::Backoff::sustained);
  rig.call("first");
  const TrackedCall& second = rig.call("second");
  rig.crash(0);
  rig.clock.advance(31s);
  rig.start(1);
  EXPECT_EQ(second.outcome, "timeout");
  EXPECT_EQ(rig.sent_to(1), Words{});
}

TEST(CallQueue, ACallThatLeavesTheQueueIsNeverSentAndOneThatLeavesTheServerMakesRoom) {
  QueueRig rig(scaled(1, 1));
  rig.grow_to(1);
  for (const char* word : {"open", "left", "next"}) rig.call(word);
  rig.calls.erase("left");
  rig.calls.erase("open");
  rig.settle();
  EXPECT_EQ(rig.sent_to(0), (Words{"open", "next"}));
}

TEST(CallQueue, TheEndOfARequestThatHadNoTurnWakesTheQueue) {
  QueueRig rig(scaled(1, 0));
  rig.grow_to(1);
  rig.call("old");
  rig.reload(scaled(1, 1));
  rig.call("new");
  EXPECT_EQ(rig.sent_to(0), Words{"old"});
  rig.answer("old");
  rig.answer("new");

  rig.call("list", nullptr, {.method = "resources/list", .is_list = true});
  rig.call("last");
  EXPECT_EQ(rig.sent_to(0).back(), "list");
  rig.calls.erase("list");
  rig.settle();
  EXPECT_EQ(rig.sent_to(0).back(), "last");
}

TEST(CallQueue, AReloadReachesTheCallsThatWait) {
  QueueRig rig(scaled(1, 1));
  rig.grow_to(1);
  for (const char* word : {"a", "b", "c"}) rig.call(word);
  rig.reload(scaled(1, 2));
  EXPECT_EQ(rig.sent_to(0), (Words{"a", "b"}));

  config::Server denying = scaled(1, 0);
  denying.tools.deny = {"echo"};
  rig.reload(denying);
  EXPECT_EQ(rig.calls["c"].outcome, "unknown_tool");
  EXPECT_EQ(rig.sent_to(0), (Words{"a", "b"}));
}

TEST(CallQueue, CallsThatWaitMoveToTheSuccessorOfAChangedEntry) {
  QueueRig rig(scaled(1, 1));
  rig.grow_to(1);
  rig.call("open");
  rig.call("waiting");
  config::Server changed = scaled(1, 1);
  changed.launch.args = {"--other"};
  rig.reload(changed);
  rig.answer("open");
  rig.clock.advance(1s);
  if (rig.processes[0].stopped()) rig.crash(0);
  rig.start(1);
  EXPECT_EQ(rig.sent_to(0), Words{"open"});
  EXPECT_EQ(rig.sent_to(1), Words{"waiting"});
}

TEST(Replicas, StartOnlyWhenCallsOverlapAndNeverPassTheirNumber) {
  QueueRig rig(scaled(3, 1));
  rig.grow_to(1);
  rig.call("alone");
  rig.answer("alone");
  rig.call("a");
  EXPECT_EQ(rig.processes.size(), 1U);
  rig.call("b");
  EXPECT_EQ(rig.processes.size(), 2U);
  for (const char* word : {"c", "d", "e"}) rig.call(word);
  ASSERT_EQ(rig.processes.size(), 3U);
  rig.start(1);
  rig.start(2);
  rig.answer("c");
  EXPECT_EQ(rig.sent_to(0), (Words{"alone", "a"}));
  EXPECT_EQ(rig.sent_to(1), Words{"b"});
  EXPECT_EQ(rig.sent_to(2), (Words{"c", "d"}));
  EXPECT_EQ(rig.processes.size(), 3U);
}

TEST(Replicas, OneThatIsSlowToStartDelaysCallsOnlyInItsFirstSecond) {
  QueueRig rig(scaled(2, 0));
  rig.grow_to(1);
  rig.call("a");
  rig.call("b");
  rig.clock.advance(999ms);
  EXPECT_EQ(rig.sent_to(0), Words{"a"});
  rig.clock.advance(1ms);
  rig.call("c");
  EXPECT_EQ(rig.sent_to(0), (Words{"a", "b", "c"}));
}

TEST(Replicas, ASessionStaysWithItsProcessWhileOthersGoWhereThereIsRoom) {
  QueueRig rig(scaled(2, 1));
  rig.grow_to(2);
  Caller& session = rig.client(true);
  rig.call("x");
  rig.call("s1", &session);
  rig.answer("x");
  rig.call("s2", &session);
  rig.call("y");
  rig.answer("y");
  EXPECT_EQ(rig.sent_to(1), Words{"s1"});
  rig.answer("s1");
  EXPECT_EQ(rig.sent_to(0), (Words{"x", "y"}));
  EXPECT_EQ(rig.sent_to(1), (Words{"s1", "s2"}));
}

TEST(Replicas, AnIdleOneOfAnotherKeyGetsNoCall) {
  QueueRig rig(scaled(2, 1));
  const auto holder_of = [&](const char* account) {
    return &rig.callers.emplace_back(rig.gateway, std::make_shared<Key>(Key{.account = account}));
  };
  rig.call("a1", holder_of("a"));
  rig.start(0);
  rig.answer("a1");
  Caller* const other = holder_of("b");
  rig.call("b1", other);
  ASSERT_EQ(rig.processes.size(), 2U);
  rig.start(1);
  rig.call("b2", other);
  ASSERT_EQ(rig.processes.size(), 3U);
  rig.start(2);
  EXPECT_EQ(rig.sent_to(0), Words{"a1"});
  EXPECT_EQ(rig.sent_to(1), Words{"b1"});
  EXPECT_EQ(rig.sent_to(2), Words{"b2"});
}

TEST(Replicas, ThoseThatLightLoadDoesNotNeedStopWhenIdle) {
  config::Server server = scaled(3, 1);
  server.idle_timeout = 10s;
  QueueRig rig(server);
  rig.grow_to(3);
  for (int i = 0; i < 10; ++i) {
    EXPECT_FALSE(rig.processes[1].stopped());
    rig.call(std::to_string(i));
    rig.answer(std::to_string(i));
    rig.clock.advance(1s);
  }
  EXPECT_FALSE(rig.processes[0].stopped());
  EXPECT_TRUE(rig.processes[1].stopped());
  EXPECT_TRUE(rig.processes[2].stopped());
}

TEST(Replicas, OneThatDiesTakesOnlyItsOpenCall) {
  QueueRig rig(scaled(2, 1));
  rig.grow_to(2);
  Caller& session = rig.client(true);
  rig.call("x");
  rig.call("s1", &session);
  rig.call("s2", &session);
  rig.crash(1);
  EXPECT_EQ(rig.calls["s1"].outcome, "exited");
  rig.answer("x");
  rig.answer("s2");
  EXPECT_EQ(rig.sent_to(0), (Words{"x", "s2"}));
  EXPECT_EQ(rig.calls["s2"].outcome, "ok");
}

TEST(Replicas, ACallDoesNotWaitForOneThatStartsWhileAnotherIsFree) {
  QueueRig rig(scaled(2, 1));
  rig.grow_to(2);
  rig.clock.advance(pool::Backoff::sustained);
  Caller& early = rig.client();
  rig.call("early", &early);
  rig.answer("early");
  rig.crash(0);
  rig.call("a");
  rig.call("b");
  ASSERT_EQ(rig.processes.size(), 3U);
  rig.answer("a");
  rig.answer("b");
  rig.call("c", &early);
  EXPECT_EQ(rig.sent_to(1), (Words{"a", "b", "c"}));
}

TEST(Replicas, OneThatCannotStartFailsNoCallAndBacksOff) {
  QueueRig rig(scaled(2, 1));
  rig.grow_to(1);
  for (const char* word : {"a", "b", "c"}) rig.call(word);
  rig.processes.at(1).reply("server/discover", fake::discovery);
  rig.crash(1);
  rig.answer("a");
  EXPECT_EQ(rig.processes.size(), 2U);
  rig.clock.advance(1s);
  rig.call("d");
  ASSERT_EQ(rig.processes.size(), 3U);
  rig.processes[2].reply("server/discover", fake::discovery);
  rig.crash(2);
  rig.clock.advance(1s);
  for (const char* word : {"b", "c", "d"}) rig.answer(word);
  EXPECT_EQ(rig.processes.size(), 3U);
  for (const auto& [word, tracked] : rig.calls) EXPECT_EQ(tracked.outcome, "ok") << word;
}

TEST(Replicas, OneThatLeftACallUnansweredIsPassedOver) {
  QueueRig rig(scaled(2, 1));
  rig.grow_to(2);
  rig.call("stuck");
  rig.clock.advance(30s);
  rig.call("next");
  EXPECT_EQ(rig.sent_to(1), Words{"next"});
}

TEST(Replicas, ThoseThatAReloadHasMadeTooManyGetNoMoreCalls) {
  QueueRig rig(scaled(3, 1));
  rig.grow_to(3);
  rig.reload(scaled(2, 1));
  for (const char* word : {"a", "b", "c"}) rig.call(word);
  rig.answer("b");
  EXPECT_EQ(rig.sent_to(1), (Words{"b", "c"}));
  EXPECT_EQ(rig.sent_to(2), Words{});
}

TEST(Replicas, WhateverHappensEachCallEndsOnceIsSentOnceAndNoProcessHasTwo) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& steps) {
    config::Server server = scaled(3, 1);
    server.timeout = 0ms;
    QueueRig rig(server);
    Caller* const clients[] = {nullptr, &rig.client(), &rig.client(true), &rig.client(true)};
    const auto open_at = [&](std::size_t process) {
      Words words = rig.sent_to(process);
      std::erase_if(words, [&](const auto& word) { return !rig.calls[word].outcome.empty(); });
      return words;
    };
    const auto work = [&](std::size_t process) {
      if (rig.processes[process].closed() || rig.processes[process].destroyed()) return;
      if (rig.processes[process].sent.size() == 1) return rig.start(process);
      for (const std::string& word : open_at(process)) rig.answer(word);
    };
    for (const std::uint8_t step : steps) {
      const std::size_t count = rig.processes.size();
      const std::size_t process = count - 1 - step / 8 % std::clamp<std::size_t>(count, 1, 4);
      if (step % 8 < 3 || count == 0) {
        rig.call(std::to_string(rig.calls.size()), clients[step / 8 % 4]);
      } else if (step % 8 < 6) {
        work(process);
      } else if (step % 8 == 6) {
        rig.clock.advance(Duration(step * 2));
      } else if (!rig.processes[process].destroyed() && rig.processes[process].sent.size() > 1) {
        rig.crash(process);
      }
      RC_ASSERT(rig.gateway.servers().front().group()->copies() <= 3U);
      for (std::size_t i = 0; i < rig.processes.size(); ++i) RC_ASSERT(open_at(i).size() <= 1U);
    }
    for (std::size_t round = 0; round <= steps.size() + 1; ++round) {
      for (std::size_t i = 0; i < rig.processes.size(); ++i) work(i);
    }
    std::map<std::string, int> sendings;
    for (std::size_t i = 0; i < rig.processes.size(); ++i) {
      for (const std::string& word : rig.sent_to(i)) ++sendings[word];
    }
    for (const auto& [word, tracked] : rig.calls) {
      RC_ASSERT(tracked.outcome == "ok" || tracked.outcome == "exited");
      RC_ASSERT(sendings[word] == (tracked.may_have_run ? 1 : 0));
    }
  }));
}

TEST(Stats, CountEachCallOnceInItsBucketAndKeepTheLastSixtyDurations) {
  QueueRig rig(scaled(1, 0));
  rig.grow_to(1);
  for (int i = 1; i <= 61; ++i) {
    rig.call(std::to_string(i));
    rig.clock.advance(Duration(i));
    i < 61 ? rig.answer(std::to_string(i)) : rig.calls.clear();
  }
  const Stats& stats = rig.gateway.servers().front().stats();
  EXPECT_EQ(stats.calls(), 62U);
  EXPECT_EQ(stats.failures(), 1U);
  EXPECT_EQ(stats.failures(FailureKind::cancelled), 1U);
  EXPECT_EQ(stats.total(), 1891ms);
  EXPECT_EQ(stats.histogram(), (std::array<std::uint64_t, 16>{2, 1, 3, 5, 15, 25, 11}));
  ASSERT_EQ(stats.recent().size(), 60U);
  EXPECT_EQ(stats.recent().front(), 2ms);
  EXPECT_EQ(stats.recent().back(), 61ms);
  EXPECT_EQ(rig.gateway.traffic.open, 0U);
}

}  // namespace
}  // namespace mcpkeep::gateway
