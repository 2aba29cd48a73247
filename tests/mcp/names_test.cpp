#include "mcp/names.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>
#include <set>

namespace mcpkeep::mcp {
namespace {

using Strings = std::vector<std::string>;

TEST(Names, ThePlainSpellingIsServerThenTool) {
  const Names names({"fs", "my server"}, 64);
  EXPECT_EQ(names.publish(0, "read_file"), "fs_read_file");
  EXPECT_EQ(names.publish(1, "Get-1"), "my_server_Get-1");
  EXPECT_EQ(names.publish(0, std::string(61, 'x')), "fs_" + std::string(61, 'x'));
}

// Users' permission rules hold these spellings.
TEST(Names, ShortenedSpellingsAreFixed) {
  const Names names({"files"}, 64);
  EXPECT_EQ(names.publish(0, "read.é"), "files_read___suhbyeb2wz77");
  EXPECT_EQ(names.publish(0, std::string(60, 'x')),
            "files_" + std::string(29, 'x') + "_suhbnzxrt3ph");
  EXPECT_EQ(Names({"a-long-server-name"}, 24).publish(0, "search"), "a-lon_searc_qtt6cp627zuc");
}

TEST(Names, TheLongestPrefixOwnsThePlainSpelling) {
  const Names names({"a", "a_b"}, 64);
  EXPECT_EQ(names.publish(1, "c"), "a_b_c");
  EXPECT_EQ(names.publish(0, "b_c"), "a_b_c_qkyztyeyhixa");
  EXPECT_EQ(names.owner("a_b_c"), 1U);
  EXPECT_EQ(names.owner("a_b_c_qkyztyeyhixa"), 0U);
}

TEST(Names, AServerWhoseNameIsValidKeepsItFromLookalikes) {
  const Names names({"a.b", "a_b"}, 64);
  EXPECT_EQ(names.publish(0, "t"), "a_b-3ri6_t");
  EXPECT_EQ(names.publish(1, "t"), "a_b_t");
}

TEST(Names, ServersWhoseTagsCollideStayApart) {
  const Names names({"s3", "s215"}, 64);
  EXPECT_EQ(names.publish(1, "."), "s215___zcdo4r5slvkn");
  EXPECT_EQ(names.owner(names.publish(0, ".")), 0U);
  EXPECT_EQ(names.owner(names.publish(1, ".")), 1U);
}

TEST(Names, AForeignNameHasNoOwner) {
  const Names names({"fs"}, 64);
  for (const std::string& name : Strings{"", "fs", "fsx_read", "fs_" + std::string(62, 'x')}) {
    EXPECT_EQ(names.owner(name), std::nullopt) << name;
  }
}

// Few pieces, so that names often collide, nest and overflow.
Strings awkward_names() {
  const auto piece = rc::gen::element<std::string>("a", "b", "_", "_", "-", ".", " ", "é",
                                                   "twenty-one-characters");
  std::set<std::string> names;
  for (int left = *rc::gen::inRange(1, 12); left > 0; --left) {
    std::string name;
    for (int pieces = *rc::gen::inRange(1, 6); pieces > 0; --pieces) name += *piece;
    names.insert(name);
  }
  return {names.begin(), names.end()};
}

TEST(Names, AreValidUniqueAndStableWhateverTheOrderOfTheConfig) {
  EXPECT_TRUE(rc::check([] {
    const Strings servers = awkward_names();
    const std::size_t max_length = *rc::gen::element<std::size_t>(24, 40, 64);
    Strings shuffled = servers;
    std::ranges::shuffle(shuffled, std::minstd_rand(*rc::gen::arbitrary<unsigned>()));
    const Names names(servers, max_length);
    const Names reordered(shuffled, max_length);

    // Some tools are named so as to pass for another's published name.
    const Strings honest = awkward_names();
    std::set<std::string> tools(honest.begin(), honest.end());
    for (std::size_t server = 0; server < servers.size(); ++server) {
      const std::string name = names.publish(server, honest.front());
      tools.insert(name.substr(name.find('_') + 1));
    }

    std::set<std::string> published;
    for (std::size_t server = 0; server < servers.size(); ++server) {
      const std::size_t moved = std::ranges::find(shuffled, servers[server]) - shuffled.begin();
      for (const std::string& tool : tools) {
        const std::string name = names.publish(server, tool);
        RC_ASSERT(!name.empty() && name.size() <= max_length);
        RC_ASSERT(name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567_-") == name.npos);
        RC_ASSERT(published.insert(name).second);
        RC_ASSERT(names.owner(name).value_or(SIZE_MAX) == server);
        RC_ASSERT(reordered.publish(moved, tool) == name);
      }
    }
  }));
}

}  // namespace
}  // namespace mcpkeep::mcp
