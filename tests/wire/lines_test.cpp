#include "wire/lines.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/limits.hpp"
#include "wire/transcript.hpp"

namespace mcpkeep::wire {
namespace {

using Events = std::vector<std::string>;

Events framed(std::string_view bytes, std::size_t max_line_bytes) {
  Budget budget(mebibyte);
  Transcript transcript(max_line_bytes, budget);
  transcript.framer.feed(bytes);
  return transcript.events;
}

TEST(Lines, LoseTheirEndingsAndMarksAndAreNeverBlank) {
  EXPECT_EQ(framed("\xEF\xBB\xBFone\r\n\r\n \t\n t\rwo \nunfinished", 100),
            (Events{"one", " t\rwo "}));
}

TEST(Lines, ASinkKeepsExactlyItsLineAndOneThatCameInPiecesIsNotCopied) {
  struct Keeper final : LineFramer::Sink {
    void on_line(std::string_view line) override {
      kept.push_back(framer.keep(line));
      moved.push_back(kept.back().data() == line.data());
    }
    void on_dropped_line(const DroppedLine&) override {}

    Budget budget{mebibyte};
    LineFramer framer{1000, budget, *this};
    Events kept;
    std::vector<bool> moved;
  } keeper;
  const std::string half(50, 'x');
  keeper.framer.feed("whole\n" + half);
  keeper.framer.feed(half + "\r\n\xEF\xBB\xBF" + half);
  keeper.framer.feed(half + "\n");
  EXPECT_EQ(keeper.kept, (Events{"whole", half + half, half + half}));
  EXPECT_EQ(keeper.moved, (std::vector{false, true, false}));
}

TEST(Lines, TheLimitDoesNotCountTheEnding) {
  EXPECT_EQ(framed("1234\n1234\r\n12345\nnext\n", 4),
            (Events{"1234", "1234", "too long 5, none: 12345", "next"}));
}

TEST(Lines, ALineOverTheLimitGivesItsIdEvenFromTheEnd) {
  const std::string line =
      R"({"jsonrpc":"2.0","result":")" + std::string(1000, 'x') + R"(","id":7})";
  EXPECT_EQ(framed(line + "\nnext\n", 100),
            (Events{"too long 1036, reply 7: " + line.substr(0, 200), "next"}));
}

TEST(Lines, AnEndlessLineHoldsNoMemory) {
  Budget budget(mebibyte);
  Transcript transcript(100 * kibibyte, budget);
  const std::string block(100 * kibibyte, 'x');
  transcript.framer.feed(block);
  EXPECT_EQ(budget.used(), block.size());
  EXPECT_EQ(transcript.framer.pending().size(), block.size());
  for (int i = 0; i < 20; ++i) transcript.framer.feed(block);
  EXPECT_EQ(budget.used(), 0U);
  EXPECT_EQ(transcript.framer.pending(), block.substr(0, 200));
}

TEST(Lines, WhenMemoryRunsOutOnlyTheLargestUnfinishedLineIsLost) {
  Budget budget(100'000);
  Transcript large(mebibyte, budget);
  Transcript small(mebibyte, budget);
  large.framer.feed(std::string(60'000, 'L'));
  small.framer.feed(std::string(50'000, 's'));
  EXPECT_EQ(budget.used(), 50'000U);
  large.framer.feed("\n");
  large.framer.feed(std::string(70'000, 'M'));
  large.framer.feed("\nnext\n");
  small.framer.feed("\n");
  EXPECT_EQ(large.events, (Events{"no memory 60000, none: " + std::string(200, 'L'),
                                  "no memory 70000, none: " + std::string(200, 'M'), "next"}));
  EXPECT_EQ(small.events, Events{std::string(50'000, 's')});
  EXPECT_EQ(budget.used(), 0U);
}

TEST(Lines, AreTheSameForEveryWayOfSplittingTheBytes) {
  EXPECT_TRUE(rc::check([] {
    const auto piece = rc::gen::element<std::string>(
        "\n", "\n", "\r\n", "\r", " ", "x", "😀", "\xEF\xBB\xBF", "\"", "\\",
        "\n{\"jsonrpc\":\"2.0\",\"result\":{\"id\":\"\\\"\"},\"id\":12}\n");
    std::string bytes;
    for (const std::string& next : *rc::gen::container<Events>(piece)) bytes += next;
    const std::size_t limit = *rc::gen::inRange<std::size_t>(0, 60);
    const Events whole = framed(bytes, limit);

    const auto framed_in_pieces = [&](const auto& next_size) {
      Budget budget(mebibyte);
      Transcript transcript(limit, budget);
      for (std::string_view rest = bytes; !rest.empty();) {
        const std::size_t size = std::min(next_size(), rest.size());
        transcript.framer.feed(rest.substr(0, size));
        rest.remove_prefix(size);
      }
      return transcript.events;
    };
    RC_ASSERT(framed_in_pieces([] { return std::size_t{1}; }) == whole);
    RC_ASSERT(framed_in_pieces([] { return *rc::gen::inRange<std::size_t>(1, 40); }) == whole);
  }));
}

}  // namespace
}  // namespace mcpkeep::wire
