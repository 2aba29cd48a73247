#include "transport/output_tails.hpp"

#include <gtest/gtest.h>

namespace mcpkeep::transport {
namespace {

Launch launch() {
  return {.environment = {{"TOKEN", "SSSSSSSS1"}, {"KEY", "SSSS1KKKKKK"}}};
}

Failure explained(const OutputTails& words, std::string_view unfinished = {}) {
  Failure failure{FailureKind::exited};
  words.explain(failure, unfinished);
  return failure;
}

TEST(OutputTails, NoCutShowsAPartOfASecret) {
  const std::string masked = "before ********* after";
  for (std::size_t tail = 7; tail < 15; ++tail) {
    OutputTails words(launch(), tail);
    for (const char c : std::string(100, '.') + "before SSSSSSSS1 after") words.add_stderr({&c, 1});
    EXPECT_EQ(explained(words).stderr_tail, "…" + masked.substr(masked.size() - tail));
    EXPECT_EQ(words.excerpt("before SSSSSSSS1 after", tail), masked.substr(0, tail) + "…");
  }
}

TEST(OutputTails, SecretsThatOverlapAreBothMasked) {
  OutputTails words(launch(), 100);
  words.add_stderr("<SSSSSSSS1KKKKKK>");
  EXPECT_EQ(explained(words).stderr_tail, "<***************>");
}

TEST(OutputTails, ACutFallsBetweenCharacters) {
  OutputTails words({}, 5);
  words.add_stderr("日本語");
  EXPECT_EQ(explained(words).stderr_tail, "…語");
}

TEST(OutputTails, StrayLinesAreCountedAndFollowedByTheUnfinishedOne) {
  OutputTails words(launch(), 100);
  words.add_stray("one");
  words.add_stray("two SSSSSSSS1");
  EXPECT_EQ(words.stray_lines(), 2U);
  EXPECT_EQ(explained(words, "thr\x1b").stdout_tail, "one\ntwo *********\nthr\\x1b");
}

TEST(OutputTails, WhatAFailureQuotesFromTheServerIsMasked) {
  const OutputTails words(launch(), 100);
  Failure failure{FailureKind::rpc_error, "reported SSSSSSSS1"};
  failure.hints = {"It sent SSSSSSSS1."};
  failure.rpc_error = R"({"message":"SSSSSSSS1"})";
  words.explain(failure, {});
  EXPECT_EQ(failure.reason, "reported *********");
  EXPECT_EQ(failure.hints, std::vector<std::string>{"It sent *********."});
  EXPECT_EQ(failure.rpc_error, "");

  failure.rpc_error = R"({"message":"harmless"})";
  words.explain(failure, {});
  EXPECT_EQ(failure.rpc_error, R"({"message":"harmless"})");
}

}  // namespace
}  // namespace mcpkeep::transport
