// The first list of tools, and keeping it current.
#include <gtest/gtest.h>

#include <algorithm>

#include "client/run.hpp"

namespace mcpkeep::client {
namespace {

using namespace std::chrono_literals;

constexpr const char* list = "tools/list";
constexpr const char* changed = "notifications/tools/list_changed";

class Lists : public testing::Test, public ClientRun {
 protected:
  std::ptrdiff_t asked(std::string_view method) {
    return std::ranges::count(last().methods(), method);
  }
};

TEST_F(Lists, EveryPageBeforeItPublishes) {
  greet().reply(list, page("ab", R"("")"));
  EXPECT_EQ(last().last(list).params(), R"({"cursor":""})");
  last().reply(list, page("bc", R"("\u00e9")"));
  EXPECT_EQ(last().last(list).params(), R"({"cursor":"\u00e9"})");
  EXPECT_EQ(events, Strings{});
  last().reply(list, page("d"));
  EXPECT_EQ(events, Strings{"listed abcd"});
  EXPECT_EQ(catalog->list.notes, Strings{});
}

TEST_F(Lists, UntilACursorRepeats) {
  for (const std::string_view cursor : {R"("x")", R"("")"}) {
    greet().reply(list, page("a", cursor));
    last().reply(list, page("a", cursor));
  }
  EXPECT_EQ(events, (Strings{"listed a, but it repeated a page's cursor", "listed a"}));
}

TEST_F(Lists, UntilFreshCursorsStopBringingTools) {
  greet();
  for (int i = 0; i <= 100; ++i) last().reply(list, page("a", std::to_string(i)));
  EXPECT_EQ(events, Strings{"listed a, but 100 of its pages brought no new tool"});
}

TEST_F(Lists, UpToTheLimits) {
  limits.max_tools = 2;
  greet().reply(list, page("ab"));
  greet().reply(list, page("abc"));
  limits.max_message_bytes = 140;
  greet().reply(list, page("a", "1"));
  last().reply(list, page("b"));
  EXPECT_EQ(events, (Strings{"listed ab", "listed ab, but it has over 2 tools (max_tools)",
                             "listed a, but its pages hold over 140 bytes (max_message_bytes)"}));
}

TEST_F(Lists, WhatCameBeforeAPageThatFailed) {
  greet().reply(list, page("a", "1"));
  last().refuse(list, no_such_method);
  greet().reply(list, page("b", "1"));
  clock.advance(30s);
  options.startup_timeout = 5s;
  greet().reply(list, page("c", "1"));
  clock.advance(5s);
  EXPECT_EQ(events, (Strings{"listed a, but for page 2 it reported error -32601: No",
                             "listed b, but its pages took over 30 s (list_timeout_ms)",
                             "listed c, but its start took over 5 s (startup_timeout_ms)"}));
}

TEST_F(Lists, TheGoodToolsAndSaysWhatBecameOfTheOthers) {
  greet().reply(list, R"({"tools":[7,{"name":"a"}],"nextCursor":1})");
  last().reply(list, page("bb"));
  EXPECT_EQ(events, Strings{"listed ab"});
  EXPECT_EQ(catalog->list.notes,
            (Strings{"a tool is withheld: it has no name",
                     R"(tool "a" was repaired: gave inputSchema "type": "object")",
                     R"(tool "b" is listed twice: the first counts)"}));
}

TEST_F(Lists, WithBoundedNotes) {
  greet().reply(list, page(std::string(100, 'a')));
  EXPECT_EQ(catalog->list.notes.size(), 51U);
  EXPECT_EQ(catalog->list.notes.back(), "more tools were repaired or withheld");
}

TEST_F(Lists, OrFailsTheStartOfAServerThatDeclaredTools) {
  greet().reply(list, "{}");
  EXPECT_EQ(events, Strings{"bad_reply: The server sent a result whose \"tools\" is not a list "
                            "while listing its tools."});
  EXPECT_TRUE(last().stopped());
}

TEST_F(Lists, NothingForAServerThatHasNoTools) {
  greet().reply(list, R"({"tools":null})");
  greet(R"({"capabilities":{}})").refuse(list, no_such_method);
  greet(R"({"capabilities":{"tools":null}})").refuse(list, no_such_method);
  greet(R"({"capabilities":{}})");
  clock.advance(5s);
  EXPECT_EQ(events,
            (Strings{"listed ", "listed ", "listed ",
                     "listed , but it declares no tools, and did not list any when asked"}));
}

TEST_F(Lists, StrictlyWithNoPageMissing) {
  options.strict_listing = true;
  greet().reply(list, page("a", "1"));
  last().refuse(list, no_such_method);
  greet().reply(list, page("a"));
  clock.advance(1s);
  client->refresh();
  last().reply(list, page("b", "1"));
  clock.advance(30s);
  EXPECT_EQ(events,
            (Strings{"rpc_error: The server reported error -32601 while listing its tools: No.",
                     "listed a", "not listed"}));
}

TEST_F(Lists, AgainOnceForAStormOfChangesAndOnceForThoseMeanwhile) {
  greet().reply(list, page("a"));
  clock.advance(1s);
  for (int i = 0; i < 200; ++i) last().notify(changed);
  EXPECT_EQ(asked(list), 2);
  last().reply(list, page("b"));
  EXPECT_EQ(client->changes_listed(), 1U);
  clock.advance(249ms);
  EXPECT_EQ(asked(list), 2);
  clock.advance(1ms);
  last().reply(list, page("c"));
  clock.advance(1h);
  EXPECT_EQ(asked(list), 3);
  EXPECT_EQ(client->changes_listed(), 200U);
  EXPECT_EQ(events, (Strings{"listed a", "listed b", "listed c"}));
}

TEST_F(Lists, AgainOnlyForAChangeThatCameAfterTheQuestion) {
  start({mcp::Era::legacy});
  last().notify(changed);
  last().reply("initialize", fake::initialized);
  EXPECT_EQ(client->changes_announced(), 0U);
  last().notify(changed);
  last().reply(list, page("a"));
  clock.advance(250ms);
  EXPECT_EQ(asked(list), 2);
}

TEST_F(Lists, InVainWithoutHarmToTheServer) {
  greet().reply(list, page("a"));
  last().notify(changed);
  clock.advance(31s);
  EXPECT_EQ(events, (Strings{"listed a", "not listed"}));
  EXPECT_EQ(logged(Level::warn), Strings{"keeps its old list of tools: asked for the new one, it "
                                         "timed out: no answer within 30 s"});
  EXPECT_FALSE(last().stopped());
}

TEST_F(Lists, AModernServerUnderASubscriptionThatIsRenewedWhenItEnds) {
  const std::string listen = "subscriptions/listen";
  start();
  last().reply("server/discover", R"({"supportedVersions":["2026-07-28"],)"
                                  R"("capabilities":{"tools":{"listChanged":true}}})");
  EXPECT_EQ(last().methods(), (Strings{"server/discover", listen, list}));
  EXPECT_EQ(last().last(listen).view()["params"]["notifications"].text(),
            R"({"toolsListChanged":true})");
  last().reply(list, page("a"));
  EXPECT_EQ(client->connection().open_calls(), 0U);

  last().reply(listen, "{}");
  clock.advance(5s);
  last().reply(list, page("b"));
  last().notify("notifications/cancelled", R"({"requestId":)" + last().last(listen).id() + "}");
  clock.advance(5s);
  last().reply(list, page("c"));
  last().refuse(listen, no_such_method);
  clock.advance(1h);
  EXPECT_EQ(asked(listen), 3);
  EXPECT_EQ(events, (Strings{"listed a", "listed b", "listed c"}));
}

}  // namespace
}  // namespace mcpkeep::client
