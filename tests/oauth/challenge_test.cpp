#include "oauth/challenge.hpp"

#include <gtest/gtest.h>

namespace mcpkeep::oauth {
namespace {

TEST(Challenge, TakesQuotedAndBareValuesInAnyCase) {
  EXPECT_EQ(parse_challenge(R"(bearer realm=r,ERROR = "a \"b\", scope=c" ,)"
                            R"( scope="x  y x", resource_metadata=https://a.test/m?n=1)"),
            (Challenge{R"(a "b", scope=c)", "https://a.test/m?n=1", {"x", "y"}}));
}

TEST(Challenge, TakesNothingFromOtherSchemes) {
  EXPECT_EQ(parse_challenge(R"(Negotiate YQ/+==, Basic realm="Bearer scope=no", scope=no, )"
                            R"(Bearer scope=yes, DPoP scope=no)"),
            Challenge{.scopes = {"yes"}});
  EXPECT_EQ(parse_challenge("Basic realm=Bearer"), std::nullopt);
  EXPECT_EQ(parse_challenge("Bearer"), Challenge{});
}

TEST(Challenge, IsLookedForInEachHeader) {
  const http::Head head{401,
                        {{"www-authenticate", "Basic"}, {"WWW-Authenticate", "Bearer scope=a"}}};
  EXPECT_EQ(challenge_of(head), Challenge{.scopes = {"a"}});
}

}  // namespace
}  // namespace mcpkeep::oauth
