#include "client/owners.hpp"

#include <gtest/gtest.h>

namespace mcpkeep::client {
namespace {

using namespace std::chrono_literals;

// Owner 1 has given up call 1, and owner 2 has call 2 open.
class AbandonedCall : public testing::Test {
 protected:
  void abandon(std::optional<std::int64_t> cancelled_after) {
    owners.on_sent(1);
    owners.on_abandoned(1, 1, start, cancelled_after);
    owners.on_sent(2);
  }

  void answer_call(std::int64_t id) {
    owners.on_sent(2);
    owners.on_answered(id, 2);
  }

  std::optional<OwnerId> only_after(Duration time) { return owners.tally(start + time).only; }

  const Time start{};
  Owners owners;
};

TEST_F(AbandonedCall, CountsForAMinuteOnceTheServerHasReadTheCancellation) {
  abandon(2);
  answer_call(3);
  EXPECT_EQ(only_after(59s), std::nullopt);
  EXPECT_EQ(only_after(60s), 2);
  EXPECT_FALSE(owners.tally(start + 60s).any_abandoned);
}

TEST_F(AbandonedCall, CountsForAnHourIfOnlyAnEarlierCallHasBeenAnswered) {
  abandon(3);
  answer_call(3);
  EXPECT_EQ(only_after(59min), std::nullopt);
  EXPECT_TRUE(owners.tally(start + 59min).any_abandoned);
  EXPECT_EQ(only_after(60min), 2);
}

TEST_F(AbandonedCall, CountsForAnHourIfTheServerWasNotTold) {
  abandon(std::nullopt);
  answer_call(3);
  EXPECT_EQ(only_after(59min), std::nullopt);
  EXPECT_EQ(only_after(60min), 2);
}

}  // namespace
}  // namespace mcpkeep::client
