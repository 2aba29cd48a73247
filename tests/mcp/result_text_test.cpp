#include "mcp/result_text.hpp"

#include <gtest/gtest.h>

namespace mcpkeep::mcp {
namespace {

std::string text_of(std::string_view result) {
  std::string out;
  append_result_text(out, json::View::trusted(result));
  return json::View::trusted(out).string();
}

std::string block_text(const std::string& block) {
  return text_of(R"({"content":[)" + block + "]}");
}

TEST(ResultText, JoinsTextBlocksAndKeepsTheirEscapes) {
  std::string out = "[";
  EXPECT_FALSE(append_result_text(
      out,
      json::View::trusted(R"({"content":[{"type":"text","text":"\u00e9"},{"text":""},"c"]})")));
  EXPECT_EQ(out, R"(["\u00e9\n\nc")");
}

TEST(ResultText, OnlyTrueMakesAnError) {
  std::string out;
  EXPECT_TRUE(append_result_text(out, json::View::trusted(R"({"isError":true})")));
  EXPECT_FALSE(append_result_text(out, json::View::trusted(R"({"isError":false})")));
}

TEST(ResultText, BinaryBlocksLeaveTheirTypeAndSize) {
  EXPECT_EQ(block_text(R"({"type":"image","mimeType":"image/png","data":"AAAAAAA="})"),
            "[image: image/png, 5 bytes]");
  EXPECT_EQ(block_text(R"({"type":"audio","data":"\/w\n=="})"), "[audio: unknown type, 1 byte]");
  EXPECT_EQ(
      block_text(R"({"type":"resource","resource":{"uri":"a:b","mimeType":"x/y","blob":""}})"),
      "[resource: a:b, x/y, 0 bytes]");
}

TEST(ResultText, ResourcesKeepTheirAddress) {
  EXPECT_EQ(block_text(R"({"type":"resource","resource":{"uri":"a:b","text":"body"}})"),
            "[resource: a:b]\nbody");
  EXPECT_EQ(block_text(R"({"type":"resource_link","uri":"a:b","name":"n","description":"d"})"),
            "[resource link: a:b, n, d]");
}

TEST(ResultText, StructuredContentStandsInForMissingText) {
  EXPECT_EQ(text_of(R"({"structuredContent":{ "n": 9007199254740993 }})"),
            R"({"n":9007199254740993})");
  EXPECT_EQ(text_of(R"({"content":[{"type":"image","data":""}],"structuredContent":[1]})"),
            "[image: unknown type, 0 bytes]\n[1]");
  EXPECT_EQ(text_of(R"({"content":[{"type":"text","text":"one"}],"structuredContent":[1]})"),
            "one");
}

TEST(ResultText, WhatIsNotUnderstoodIsGivenAsJson) {
  EXPECT_EQ(block_text(R"({"type":"video", "text":"\""})"), R"({"type":"video","text":"\""})");
  EXPECT_EQ(text_of(R"({"toolResult":1})"), R"({"toolResult":1})");
  EXPECT_EQ(text_of(R"({"content":"bare"})"), "bare");
  EXPECT_EQ(text_of(R"("bare")"), "bare");
  EXPECT_EQ(text_of("[1]"), "[1]");
}

TEST(ResultText, AnEmptyResultIsEmptyText) {
  EXPECT_EQ(text_of(R"({"content":[],"resultType":"complete","_meta":{}})"), "");
  EXPECT_EQ(text_of("null"), "");
}

}  // namespace
}  // namespace mcpkeep::mcp
