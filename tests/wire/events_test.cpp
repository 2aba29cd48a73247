#include <gtest/gtest.h>

#include "wire/event_transcript.hpp"

namespace mcpkeep::wire {
namespace {

using Events = std::vector<std::string>;

void expect_events(std::string_view bytes, const Events& expected, std::size_t limit = 100) {
  for (std::size_t piece = 1; piece <= bytes.size(); ++piece)
    ASSERT_EQ(EventTranscript(bytes, limit, piece).events, expected) << "in pieces of " << piece;
}

TEST(EventFramer, TakesEachLineEnding) {
  expect_events("data: a\n\ndata: b\r\n\r\ndata: c\r\rdata: d\n\r",
                {"message|a|", "message|b|", "message|c|", "message|d|"});
}

TEST(EventFramer, JoinsDataIntoOneLineAndDropsOneSpace) {
  expect_events("data:a\ndata\ndata:  b: c\n\n", {"message|a\t\t b: c|"});
}

TEST(EventFramer, SkipsCommentsUnknownFieldsAndTheFirstByteOrderMark) {
  expect_events(
      "\xEF\xBB\xBF"
      "data: a\n: data: no\nData: no\ndatum: no\n\n\xEF\xBB\xBF"
      "data: b\n\n",
      {"message|a|"});
}

TEST(EventFramer, ATypeIsForOneEventAndAnIdForAllThatFollow) {
  expect_events("event: endpoint\nid: 1\ndata: a\n\ndata: b\n\nid\ndata: c\n\n",
                {"endpoint|a|1", "message|b|1", "message|c|"});
}

TEST(EventFramer, AnIdCountsOnceItsEventIsWhole) {
  const EventTranscript seen("id: 1\nretry: 250\ndata: \n\nid: 2\nretry: 9s\ndata: {", 100, 7);
  EXPECT_EQ(seen.events, Events{});
  EXPECT_EQ(seen.bookmark.last_id, "1");
  EXPECT_EQ(seen.bookmark.retry, Duration(250));
}

TEST(EventFramer, AnIdThatNoHeaderCanHoldEndsResumption) {
  for (const std::string& id : {std::string("a\x01"), std::string(4097, 'a')})
    EXPECT_EQ(EventTranscript(("id: 1\n\nid: " + id).append("\n\n"), 100, 64).bookmark.last_id, "");
}

TEST(EventFramer, AnEventOverTheLimitCostsOnlyItself) {
  expect_events("data: {\"result\":{},\ndata: \"id\":7}\n\ndata: 0123456789\n\n",
                {"dropped 21 id 7", "message|0123456789|"}, 10);
}

}  // namespace
}  // namespace mcpkeep::wire
