// Every state of an instance against every event that can reach it there.
#include <gtest/gtest.h>

#include "pool/fake_pool.hpp"

namespace mcpkeep::pool {
namespace {

using namespace std::chrono_literals;
using Outcomes = std::vector<std::string>;

enum class Situation { stopped, loading, waiting, starting, running, stopping, backing_off };

class PlainRef final : public GroupRef {
 public:
  PlainRef(Pool& pool, const std::string& name)
      : server_(fake::modern_server(name)),
        context_(pool.context()),
        group(pool.group_of(server_)) {
    group.add(*this);
  }

  const config::Server& config() const override { return server_; }
  const Context& context() const override { return context_; }
  void on_superseded(const std::string&) override {}

 private:
  config::Server server_;
  const Context& context_;

 public:
  ServerGroup& group;
};

// An instance in one state. It has a waiter unless it is stopped, running or backing off. The one
// place for a process is taken, if the instance is to wait for admission, by a server that starts.
struct InstanceIn : fake::PoolWorld {
  explicit InstanceIn(Situation situation)
      : PoolWorld({.max_processes = situation == Situation::waiting ? 1U : 0U}) {
    if (situation == Situation::waiting) {
      other.group.first_instance().start_ahead();
      settle();
    }
    if (situation == Situation::stopped) return;
    await();
    if (situation == Situation::loading) return;
    settle();
    if (situation == Situation::running || situation == Situation::stopping) come_up();
    if (situation == Situation::backing_off) exit_process();
    wait = "none";
    if (situation == Situation::stopping) {
      instance.stop("the test needs it stopping");
      await();
    }
  }

  void await() {
    instance.await(waiter, Need::process, [this](WaitResult result) {
      wait = result.failure != nullptr ? name_of(result.failure->kind)
             : result.is_recalled      ? "recalled"
                                       : "met";
    });
  }

  void exit_process() {
    if (instance.pid()) last().close(fake::exited(1));
    settle();
  }

  std::string describe() const {
    return fmt::format("{} {} {}", instance.state_name(), instance.starts(),
                       waiter.waiting() ? "waits" : wait);
  }

  PlainRef ref{*pool, "s"};
  PlainRef other{*pool, "other"};
  Instance& instance = ref.group.first_instance();
  Waiter waiter;
  std::string wait = "none";
};

// For each situation in the order of the enum: the state, the number of starts, and the last wait.
Outcomes in_each_state(const std::function<void(InstanceIn&)>& event) {
  Outcomes outcomes;
  for (int situation = 0; situation <= static_cast<int>(Situation::backing_off); ++situation) {
    InstanceIn world(static_cast<Situation>(situation));
    event(world);
    world.settle();
    outcomes.push_back(world.describe());
  }
  return outcomes;
}

TEST(InstanceStates, WithoutAnEventOnlyLoadingMovesOn) {
  EXPECT_EQ(in_each_state([](InstanceIn&) {}),
            (Outcomes{"stopped 0 none", "starting 1 waits", "waiting 0 waits", "starting 1 waits",
                      "running 1 none", "stopping 1 waits", "backing_off 1 none"}));
}

TEST(InstanceStates, AWaiterStartsOneProcessAtMostAndNoneDuringBackOff) {
  EXPECT_EQ(in_each_state([](InstanceIn& world) { world.await(); }),
            (Outcomes{"starting 1 waits", "starting 1 waits", "waiting 0 waits", "starting 1 waits",
                      "running 1 met", "stopping 1 waits", "backing_off 1 exited"}));
}

TEST(InstanceStates, AWithdrawnWaiterPreventsOnlyAStartThatHasNotBegun) {
  EXPECT_EQ(in_each_state([](InstanceIn& world) {
              world.waiter.withdraw();
              world.clock.advance(100ms);
            }),
            (Outcomes{"stopped 0 none", "stopped 0 none", "stopped 0 none", "starting 1 none",
                      "running 1 none", "stopping 1 none", "backing_off 1 none"}));
}

TEST(InstanceStates, AnExitIsAFailureUnlessWeAskedForIt) {
  EXPECT_EQ(
      in_each_state([](InstanceIn& world) { world.exit_process(); }),
      (Outcomes{"stopped 0 none", "starting 1 waits", "waiting 0 waits", "backing_off 1 exited",
                "backing_off 1 none", "starting 2 waits", "backing_off 1 none"}));
}

TEST(InstanceStates, ARestartLeadsToOneNewProcessAndKeepsTheWaiters) {
  EXPECT_EQ(in_each_state([](InstanceIn& world) {
              world.instance.restart();
              if (world.instance.state() == Instance::State::stopping) world.exit_process();
            }),
            (Outcomes{"starting 1 none", "starting 1 waits", "waiting 0 waits", "starting 2 waits",
                      "starting 2 none", "starting 2 waits", "starting 2 none"}));
}

TEST(InstanceStates, AStopByRequestFailsTheWaitersAndStartsNothing) {
  EXPECT_EQ(in_each_state([](InstanceIn& world) {
              world.instance.stop_by_request();
              world.exit_process();
              world.clock.advance(100ms);
            }),
            (Outcomes{"stopped 0 none", "stopped 0 cancelled", "stopped 0 cancelled",
                      "stopped 1 cancelled", "stopped 1 none", "stopped 1 cancelled",
                      "backing_off 1 none"}));
}

TEST(InstanceStates, ClosingThePoolFailsTheWaitersNowAndLater) {
  EXPECT_EQ(
      in_each_state([](InstanceIn& world) {
        world.pool->close();
        EXPECT_FALSE(world.waiter.waiting());
        world.exit_process();
        world.await();
        world.clock.advance(100ms);
      }),
      (Outcomes{"stopped 0 shutting_down", "stopped 0 shutting_down", "stopped 0 shutting_down",
                "stopped 1 shutting_down", "stopped 1 shutting_down", "stopped 1 shutting_down",
                "backing_off 1 shutting_down"}));
}

TEST(InstanceStates, EvictionStopsOnlyAnIdleRunningProcess) {
  EXPECT_EQ(in_each_state([](InstanceIn& world) { world.instance.evict(0ms); }),
            (Outcomes{"stopped 0 none", "starting 1 waits", "waiting 0 waits", "starting 1 waits",
                      "stopping 1 none", "stopping 1 waits", "backing_off 1 none"}));
}

TEST(InstanceStates, ARecallReachesEveryWaiter) {
  EXPECT_EQ(
      in_each_state([](InstanceIn& world) { world.ref.group.recall(); }),
      (Outcomes{"stopped 0 none", "stopped 0 recalled", "waiting 0 recalled", "starting 1 recalled",
                "running 1 none", "stopping 1 recalled", "backing_off 1 none"}));
}

TEST(InstanceStates, AnInstanceThatWaitsStartsOnceTheIdleServerInItsWayHasEnded) {
  InstanceIn world(Situation::waiting);
  fake::Process& other = world.come_up();
  world.clock.advance(100ms);
  EXPECT_TRUE(other.stopped());
  EXPECT_EQ(world.describe(), "waiting 0 waits");
  other.close();
  world.settle();
  EXPECT_EQ(world.describe(), "starting 1 waits");
}

TEST(InstanceStates, ARetiredGroupIsRemovedAtOnceAndAnotherAfterFifteenMinutes) {
  for (const ReleaseMode mode : {ReleaseMode::retire, ReleaseMode::linger}) {
    InstanceIn world(Situation::backing_off);
    world.ref.group.remove(world.ref, mode);
    world.clock.advance(15min - 1ms);
    EXPECT_EQ(world.pool->groups().size(), mode == ReleaseMode::linger ? 2U : 1U);
    world.clock.advance(1ms);
    EXPECT_EQ(world.pool->groups().size(), 1U);
  }
}

}  // namespace
}  // namespace mcpkeep::pool
