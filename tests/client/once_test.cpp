// In any order of reply, deadline, cancel, disconnect and crash, each call finishes exactly once
// and is written at most once.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "client/run.hpp"

namespace mcpkeep::client {
namespace {

using namespace std::chrono_literals;

std::size_t below(std::size_t bound) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bound));
}

class Scenario {
 public:
  Scenario() { run_.greet().reply("tools/list", page("a")); }

  void step() {
    fake::Process& server = run_.last();
    const bool alive = !server.closed();
    const std::size_t event = below(40);
    if (event < 20) {
      act_as_a_caller();
    } else if (event < 25) {
      run_.clock.advance(Duration(below(1500)));
    } else if (event < 33 && alive) {
      answer(server.sent[below(server.sent.size())]);
    } else if (event < 37 && alive) {
      server.set_congested(!server.congested());
    } else if (event == 37) {
      server.delivery = below(2) == 0 ? fake::Delivery::unsent : fake::Delivery::written;
    } else if (event == 38 && alive && below(2) == 0) {
      server.close(fake::exited(1));
    } else if (event == 39 && run_.client && below(2) == 0) {
      run_.client->stop({FailureKind::shutting_down, "was stopped"});
    }
  }

  void end() {
    if (run_.client) {
      const auto open = std::ranges::count_if(calls_, [](const Tracked& tracked) {
        return tracked.call != nullptr && tracked.call->open();
      });
      RC_ASSERT(run_.client->connection().open_calls() == static_cast<std::size_t>(open));
    }
    ending_ = true;
    run_.client.reset();
    RC_ASSERT(!run_.clock.next());

    for (const Tracked& tracked : calls_) {
      int handed_over = 0;
      int cancellations = 0;
      std::string id;
      for (const fake::Sent& message : run_.last().sent) {
        if (message.params() == tracked.params) {
          ++handed_over;
          id = message.id();
          RC_ASSERT(!tracked.said_not_sent || message.delivery == fake::Delivery::unsent);
        }
        if (!id.empty() && message.view()["params"]["requestId"].text() == id) ++cancellations;
      }
      RC_ASSERT(tracked.endings == (tracked.left_while_open ? 0 : 1));
      RC_ASSERT(handed_over <= 1);
      RC_ASSERT(cancellations <= (tracked.result.empty() ? 1 : 0));
      RC_ASSERT(tracked.result.empty() || tracked.result == tracked.params);
    }
  }

 private:
  struct Tracked {
    std::string params;  // unique, and echoed as the result
    std::unique_ptr<Call> call;
    int endings = 0;
    bool left_while_open = false;
    bool said_not_sent = false;
    std::string result;
  };

  void act_as_a_caller() {
    const std::size_t action = below(4);
    if (action < 2 || calls_.empty()) return start();
    Tracked& tracked = calls_[below(calls_.size())];
    if (tracked.call == nullptr) return;
    if (action == 2) return tracked.call->cancel({FailureKind::cancelled, "was left"});
    tracked.left_while_open = tracked.call->open();
    tracked.call.reset();
  }

  void start() {
    if (!run_.client) return;
    Tracked& tracked = calls_.emplace_back();
    tracked.params = fmt::format(R"({{"n":{}}})", calls_.size());
    tracked.call = std::make_unique<Call>(run_.clock, run_.budget);
    tracked.call->request = {"tools/call", tracked.params};
    if (below(2) == 0) tracked.call->request.timeout = 1s;
    run_.client->connection().start(*tracked.call, [this, &tracked](const Outcome& outcome) {
      ++tracked.endings;
      if (outcome) tracked.result = outcome->text();
      tracked.said_not_sent = !outcome && !outcome.error().may_have_run;
      // Callbacks start, cancel and destroy calls too, their own among them.
      if (below(3) == 0) tracked.call.reset();
      if (!ending_ && below(3) == 0) act_as_a_caller();
    });
  }

  // The call may have ended long ago, or have been answered before.
  void answer(const fake::Sent& message) {
    if (message.method() != "tools/call" || message.delivery == fake::Delivery::unsent) return;
    if (below(4) == 0) return run_.last().refuse(message, no_such_method);
    run_.last().reply(message, message.params());
  }

  ClientRun run_;
  std::deque<Tracked> calls_;
  bool ending_ = false;
};

TEST(Once, EachCallFinishesOnceAndIsWrittenAtMostOnce) {
  EXPECT_TRUE(rc::check([] {
    Scenario scenario;
    for (std::size_t steps = below(100); steps > 0; --steps) scenario.step();
    scenario.end();
  }));
}

}  // namespace
}  // namespace mcpkeep::client
