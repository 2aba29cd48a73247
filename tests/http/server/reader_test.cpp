#include "http/server/reader.hpp"

#include <gtest/gtest.h>

#include "http/server/transcript.hpp"

namespace mcpkeep::http {
namespace {

using Events = std::vector<std::string>;

constexpr Limits small{.max_message_bytes = 10, .max_header_bytes = 80};

std::string post(std::string_view field, std::string_view body) {
  return fmt::format("POST / HTTP/1.1\r\nHost: h\r\n{}\r\n\r\n{}", field, body);
}

std::string chunked(std::string_view chunks) {
  return post("Transfer-Encoding: chunked", chunks);
}

std::string read_chunked(std::string_view body) {
  return fmt::format("POST / keep|host:h\ntransfer-encoding:chunked\n|{}", body);
}

// The events, which must be the same wherever the bytes are split.
Events read(std::string_view bytes) {
  Events whole = read_in_pieces(bytes, small, bytes.size(), 1);
  for (std::size_t first = 0; first < bytes.size(); ++first) {
    for (const std::size_t piece : {std::size_t{1}, std::size_t{3}, bytes.size()}) {
      EXPECT_EQ(read_in_pieces(bytes, small, first, piece), whole) << first << " then " << piece;
    }
  }
  return whole;
}

TEST(Reader, RequestsFollowOneAnother) {
  EXPECT_EQ(
      read("\r\nGET /a?b HTTP/1.1\r\nHOST:  h \r\n\r\n" + post("Content-Length: 2", "\r\n\r\n") +
           chunked("1;x=\"y\"\r\na\r\n02\r\nbc\r\n0\r\n\r\n") + "GET / HTTP/1.0\r\n\r\nGET"),
      (Events{"GET /a?b keep|host:h\n|", "POST / keep|host:h\ncontent-length:2\n|\r\n",
              read_chunked("abc"), "GET / close||"}));
}

TEST(Reader, EachRequestHasItsOwnFieldsAndARepeatedOneIsNoOnlyOne) {
  const Limits limits;
  Budget budget(mebibyte);
  RequestReader reader(limits, budget, {});
  const Request& request = reader.request();
  std::string_view bytes =
      "GET / HTTP/1.1\r\nHost: h\r\nTwice: 1\r\nOnce: twice:3\r\ntWICE: 2\r\nLast:\r\n\r\n"
      "GET / HTTP/1.1\r\nHost: i\r\n\r\n";
  ASSERT_EQ(reader.read(bytes), RequestReader::Step::head);
  EXPECT_EQ(request.field("twice"), "1");
  EXPECT_EQ(request.only_field("twice"), std::nullopt);
  EXPECT_EQ(request.only_field("once"), "twice:3");
  EXPECT_EQ(request.only_field("last"), "");
  EXPECT_EQ(request.field("onc"), std::nullopt);
  reader.next();
  ASSERT_EQ(reader.read(bytes), RequestReader::Step::head);
  EXPECT_EQ(request.field("host"), "i");
  EXPECT_EQ(request.field("once"), std::nullopt);
}

TEST(Reader, AFieldIsNotTakenForOneWithTheSameMarkOrALongerName) {
  const Limits limits;
  Budget budget(mebibyte);
  RequestReader reader(limits, budget, {});
  std::string_view bytes = "GET / HTTP/1.1\r\nHostile: 1\r\nHost: h\r\nHint: 2\r\n\r\n";
  ASSERT_EQ(Request::mark_of("host"), Request::mark_of("hint"));
  ASSERT_EQ(reader.read(bytes), RequestReader::Step::head);
  EXPECT_EQ(reader.request().only_field("host"), "h");
  EXPECT_EQ(reader.request().only_field("hint"), "2");
  EXPECT_EQ(reader.request().field("hope"), std::nullopt);
}

TEST(Reader, ATrailerAddsNoField) {
  EXPECT_EQ(read(chunked("0\r\nOrigin: null\r\nHost: other\r\n\r\n")), Events{read_chunked("")});
}

TEST(Reader, NothingIsReadAfterARefusal) {
  EXPECT_EQ(read(chunked("1\r\nab\r\n0\r\n\r\n") + "GET / HTTP/1.0\r\n\r\n"), Events{"400"});
}

TEST(Reader, AChunksHeaderEndsWithItsLineWhateverItQuotes) {
  EXPECT_EQ(read(chunked("5 ;a=\"b\r\n12\"45\r\n0\r\n\r\n")), Events{read_chunked("12\"45")});
}

TEST(Reader, AChunksHeaderIsAHexadecimalNumberOnALineThatEndsInCrLf) {
  for (const std::string header :
       {"\r\n", "\n", "1\n", "1;a\nb\r\n", "1;a\rb\r\n", "0x1\r\n", "+1\r\n", "-1\r\n", " 1\r\n",
        "1 1\r\n", "10000000000000001\r\n"}) {
    EXPECT_EQ(read(chunked(header + "a\r\n0\r\n\r\n")), Events{"400"}) << header;
  }
  EXPECT_EQ(read(chunked("1\r\na\r\nffffffffffffffff\r\n")), Events{"413"});
}

TEST(Reader, ABodyMayHaveAsManyBytesAsTheLimit) {
  EXPECT_EQ(read(chunked("9\r\n123456789\r\n1\r\n0\r\n0\r\n\r\n")),
            Events{read_chunked("1234567890")});
  EXPECT_EQ(read(chunked("9\r\n123456789\r\n2\r\n")), Events{"413"});
  EXPECT_EQ(read(post("Content-Length: 11", "")), Events{"413"});
}

TEST(Reader, TheHeadAChunksHeaderAndTheTrailerHaveOneLimit) {
  const auto x = [](std::size_t count) { return std::string(count, 'x'); };
  EXPECT_EQ(read("GET /" + x(62) + " HTTP/1.0\r\n\r\n"), Events{"GET /" + x(62) + " close||"});
  EXPECT_EQ(read("GET /" + x(63) + " HTTP/1.0\r\n\r\n"), Events{"431"});
  EXPECT_EQ(read(chunked("1;" + x(76) + "\r\na\r\n0\r\n\r\n")), Events{read_chunked("a")});
  EXPECT_EQ(read(chunked("1;" + x(77) + "\r\na\r\n0\r\n\r\n")), Events{"431"});
  EXPECT_EQ(read(chunked("0\r\nA:" + x(74) + "\r\n\r\n")), Events{read_chunked("")});
  EXPECT_EQ(read(chunked("0\r\nA:" + x(75) + "\r\n\r\n")), Events{"431"});
}

TEST(Reader, ChunksInHttp10EndTheConnection) {
  EXPECT_EQ(read("PUT / HTTP/1.0\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n"
                 "0\r\n\r\n"),
            Events{"PUT / close|connection:keep-alive\ntransfer-encoding:chunked\n|"});
}

TEST(Reader, BareLineFeedsAreNamed) {
  Budget budget(mebibyte);
  Transcript transcript(small, budget);
  transcript.feed("GET / HTTP/1.0\n\n");
  ASSERT_EQ(transcript.events, Events{"400"});
  EXPECT_NE(transcript.reader.refusal().body.find("lines must end in CR LF"), std::string::npos);
}

TEST(Reader, TheLargerUnfinishedBodyGivesWayAndTheBudgetIsReturned) {
  const Limits limits;
  Budget budget(150'000);
  Transcript large(limits, budget);
  Transcript other(limits, budget);
  large.feed(post("Content-Length: 100001", std::string(100'000, 'x')));
  other.feed(post("Content-Length: 60001", std::string(60'000, 'x')));
  EXPECT_EQ(budget.used(), 60'000U);
  large.feed("x");
  other.feed("x");
  EXPECT_EQ(large.events, (Events{"shed", "503"}));
  EXPECT_EQ(other.events,
            Events{"POST / keep|host:h\ncontent-length:60001\n|" + std::string(60'001, 'x')});
  EXPECT_EQ(budget.used(), 0U);
}

}  // namespace
}  // namespace mcpkeep::http
