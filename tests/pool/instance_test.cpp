// What an instance does over minutes and days, by an injected clock.
#include <gtest/gtest.h>

#include "pool/fake_pool.hpp"

namespace mcpkeep::pool {
namespace {

using namespace std::chrono_literals;
using State = Instance::State;
using Events = std::vector<CatalogEvent>;
using Names = std::vector<std::string>;

// One tool for each letter.
std::string tools(std::string_view names) {
  std::string list;
  for (const char name : names)
    list += fmt::format(R"(,{{"name":"{}","inputSchema":{{"type":"object"}}}})", name);
  return "[" + list.substr(1) + "]";
}

class SilentBinding final : public Binding {
 public:
  SilentBinding(ClientTraits& client, const config::Server& server)
      : Binding(client), server_(server) {}

  const config::Server& config() const override { return server_; }

 private:
  void on_catalog() override {}
  bool notify(std::string_view, json::View) override { return false; }
  std::unique_ptr<mcp::OpenQuestion> ask(std::string_view, json::View, mcp::OnAnswer) override {
    return nullptr;
  }

  const config::Server& server_;
};

class Instances : public testing::Test, public fake::PoolWorld {
 protected:
  Instance& instance() {
    return pool->group_of(server).assign(binding, ServerGroup::Purpose::catalog);
  }

  void want(Need need) {
    met = false;
    failure.reset();
    instance().await(waiter, need, [this](WaitResult result) {
      met = result.failure == nullptr;
      if (result.failure != nullptr) failure = *result.failure;
    });
    settle();
  }

  void run(std::string_view names = "a") {
    want(Need::process);
    come_up(tools(names));
    ASSERT_TRUE(met);
  }

  void end_process(int code) {
    last().close(fake::exited(code));
    settle();
  }

  // Waits out the back-off. The result is the next one.
  Duration fail_to_start() {
    clock.advance(instance().backoff());
    want(Need::process);
    last().reply("server/discover", fake::discovery);
    end_process(1);
    return failure.value().retry_after.value();
  }

  void relist(std::string_view names) {
    last().notify("notifications/tools/list_changed");
    clock.advance(5s);
    last().reply("tools/list", fmt::format(R"({{"tools":{}}})", tools(names)));
    settle();
  }

  std::string listed() {
    std::string names;
    for (const mcp::Tool& tool : instance().catalog()->list.tools) names += tool.name;
    return names;
  }

  config::Server server = fake::server_named("s");
  ClientTraits traits;
  SilentBinding binding{traits, server};
  Waiter waiter;
  bool met = false;
  std::optional<Failure> failure;
};

TEST_F(Instances, BackOffDoublesFromASecondToAMinuteAndSpawnsNothingMeanwhile) {
  for (const Duration delay : {1s, 2s, 4s, 8s, 16s, 32s, 60s, 60s}) {
    ASSERT_EQ(fail_to_start(), delay);
    const std::size_t spawns = processes.size();
    clock.advance(delay - 1ms);
    want(Need::process);
    EXPECT_EQ(failure.value().kind, FailureKind::exited);
    EXPECT_EQ(failure.value().retry_after, 1ms);
    EXPECT_EQ(processes.size(), spawns);
  }
  clock.advance(24h);
  EXPECT_EQ(processes.size(), 8U);
}

TEST_F(Instances, BackOffClimbsOnIfTheServerDiesWithinTenSeconds) {
  fail_to_start();
  clock.advance(fail_to_start());
  run();
  clock.advance(10s - 1ms);
  end_process(1);
  EXPECT_EQ(instance().backoff(), 4s);
}

TEST_F(Instances, BackOffStartsOverOnceTheServerHasRunForTenSeconds) {
  fail_to_start();
  clock.advance(fail_to_start());
  run();
  clock.advance(10s);
  end_process(1);
  EXPECT_EQ(instance().backoff(), 0ms);
  EXPECT_EQ(fail_to_start(), 1s);
}

TEST_F(Instances, BackOffStartsOverAfterAnIdleStop) {
  fail_to_start();
  clock.advance(fail_to_start());
  run();
  clock.advance(15min);
  end_process(0);
  EXPECT_EQ(fail_to_start(), 1s);
}

TEST_F(Instances, AServerIsStoppedFifteenMinutesAfterItsLastUseAndStaysStopped) {
  run();
  clock.advance(10min);
  want(Need::process);
  clock.advance(15min - 1ms);
  want(Need::catalog);  // which is no use of the process
  EXPECT_FALSE(last().stopped());
  clock.advance(1ms);
  EXPECT_TRUE(last().stopped());

  end_process(0);
  EXPECT_EQ(clock.next(), std::nullopt);
  EXPECT_EQ(instance().state(), State::stopped);
  EXPECT_FALSE(instance().last_failure());
  EXPECT_EQ(listed(), "a");
  run();
  EXPECT_EQ(processes.size(), 2U);
}

TEST_F(Instances, AProcessStaysWhileAClientThatHasCalledItIsPresent) {
  binding.traits.is_present = true;
  pool->group_of(server).assign(binding, ServerGroup::Purpose::call);
  run();
  clock.advance(10h);
  EXPECT_FALSE(last().stopped());
  binding.traits.is_present = false;
  clock.advance(15min);
  EXPECT_TRUE(last().stopped());
}

TEST_F(Instances, AnIdleTimeoutThatIsSetHoldsEvenForAClientThatIsPresent) {
  server.idle_timeout = 1min;
  binding.traits.is_present = true;
  pool->group_of(server).assign(binding, ServerGroup::Purpose::call);
  run();
  clock.advance(1min);
  EXPECT_TRUE(last().stopped());
}

TEST_F(Instances, AnIdleTimeoutOfZeroIsNever) {
  server.idle_timeout = 0ms;
  run();
  clock.advance(1000h);
  EXPECT_EQ(instance().state(), State::running);
}

TEST_F(Instances, AStoredCatalogOfADayStartsNothing) {
  run();
  new_pool();
  clock.advance(24h);
  want(Need::catalog);
  EXPECT_TRUE(met);
  EXPECT_EQ(processes.size(), 1U);
}

TEST_F(Instances, AnOlderStoredCatalogIsGivenAtOnceAndRefreshedInTheBackground) {
  run("a");
  new_pool();
  clock.advance(24h + 1ms);
  want(Need::catalog);
  EXPECT_TRUE(met);
  EXPECT_EQ(listed(), "a");
  ASSERT_EQ(processes.size(), 2U);
  come_up(tools("b"));
  EXPECT_EQ(listed(), "b");

  new_pool();
  want(Need::catalog);
  EXPECT_EQ(listed(), "b");
  EXPECT_EQ(processes.size(), 2U);
}

TEST_F(Instances, AnOldCatalogOutlivesARefreshThatFails) {
  run("a");
  new_pool();
  clock.advance(25h);
  want(Need::catalog);
  last().reply("server/discover", fake::discovery);
  end_process(1);
  want(Need::catalog);
  EXPECT_TRUE(met);
  EXPECT_EQ(listed(), "a");
  clock.advance(1h);
  EXPECT_EQ(processes.size(), 2U);
}

TEST_F(Instances, ARunningServerIsAskedAgainOnceWhenItsListIsADayOld) {
  server.idle_timeout = 0ms;
  run();
  clock.advance(24h);
  want(Need::catalog);
  EXPECT_EQ(last().methods(), (Names{"server/discover", "tools/list"}));
  clock.advance(1ms);
  want(Need::catalog);
  want(Need::catalog);
  EXPECT_TRUE(met);
  EXPECT_EQ(last().methods(), (Names{"server/discover", "tools/list", "tools/list"}));
}

TEST_F(Instances, TheObserverHearsOfACatalogLearnedChangedAndForgotten) {
  instance();
  settle();
  EXPECT_EQ(observed, Events{});
  run("a");
  EXPECT_EQ(std::exchange(observed, {}), Events{CatalogEvent::learned});
  relist("ab");
  EXPECT_EQ(std::exchange(observed, {}), Events{CatalogEvent::changed});
  EXPECT_EQ(store.size(), 1U);
  instance().forget();
  instance().forget();
  EXPECT_EQ(observed, Events{CatalogEvent::forgotten});
  EXPECT_EQ(store.size(), 0U);
}

TEST_F(Instances, TheObserverHearsNothingOfTheSameToolsInAnyOrderOrFromANewProcess) {
  run("ab");
  relist("ab");
  relist("ba");
  clock.advance(15min);
  end_process(0);
  run("ba");
  EXPECT_EQ(observed, Events{CatalogEvent::learned});
  EXPECT_EQ(listed(), "ab");
}

}  // namespace
}  // namespace mcpkeep::pool
