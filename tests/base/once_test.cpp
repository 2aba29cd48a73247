#include "base/once.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <string>

namespace mcpkeep {
namespace {

static_assert(!std::is_copy_constructible_v<Once<>>);

TEST(Once, IsEmptyWhileAndAfterItRuns) {
  Once<int> once;
  std::string seen;
  once = [&](int value) { seen = std::to_string(value) + (once ? " set" : " empty"); };
  EXPECT_TRUE(once);
  once(7);
  EXPECT_EQ(seen, "7 empty");
  EXPECT_FALSE(once);
}

TEST(Once, MayDestroyItsOwner) {
  auto owner = std::make_unique<Once<>>();
  std::string seen;
  *owner = [&, text = std::string(100, 'x')] {
    owner.reset();
    seen = text;
  };
  (*owner)();
  EXPECT_EQ(seen, std::string(100, 'x'));
}

}  // namespace
}  // namespace mcpkeep
