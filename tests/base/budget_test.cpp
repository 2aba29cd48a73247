#include "base/budget.hpp"

#include <gtest/gtest.h>

#include "base/limits.hpp"

namespace mcpkeep {
namespace {

TEST(Budget, SmallBuffersAreFree) {
  Budget budget(0);
  Charge charge(budget);
  EXPECT_TRUE(charge.grow_to(Budget::free_bytes));
  EXPECT_EQ(budget.used(), 0U);
  EXPECT_FALSE(charge.grow_to(Budget::free_bytes + 1));
}

TEST(Budget, AChargeMayFillItAndGivesAllBack) {
  Budget budget(mebibyte);
  {
    Charge charge(budget);
    EXPECT_TRUE(charge.grow_to(mebibyte / 2));
    EXPECT_TRUE(charge.grow_to(mebibyte));
    EXPECT_FALSE(charge.grow_to(mebibyte + 1));
    EXPECT_EQ(budget.used(), mebibyte);
  }
  EXPECT_EQ(budget.used(), 0U);
}

TEST(Budget, ItTellsOfEachReleaseOnceThatIsCounted) {
  Budget budget(4 * mebibyte);
  std::vector<std::size_t> used;
  budget.on_released = [&] { used.push_back(budget.used()); };
  Charge first(budget);
  Charge second(budget);
  first.set(2 * mebibyte);
  second.set(2 * mebibyte);
  second.set(mebibyte);
  first.set(Budget::free_bytes);
  first.set(0);
  second.set(0);
  EXPECT_EQ(used, (std::vector<std::size_t>{mebibyte, 0}));
}

TEST(Budget, TheLargestHolderThatCanGivesWay) {
  Budget budget(12 * mebibyte);
  std::string shed;
  Charge fixed(budget);
  Charge middle(budget, [&] { shed += "middle"; });
  Charge large(budget, [&] { shed += "large"; });
  fixed.set(5 * mebibyte);
  middle.set(3 * mebibyte);
  large.set(4 * mebibyte);

  Charge newcomer(budget, [&] { shed += "newcomer"; });
  EXPECT_FALSE(newcomer.grow_to(4 * mebibyte));
  EXPECT_EQ(shed, "");
  EXPECT_TRUE(newcomer.grow_to(mebibyte));
  EXPECT_EQ(shed, "large");
  EXPECT_EQ(budget.used(), 9 * mebibyte);
}

}  // namespace
}  // namespace mcpkeep
