#include "daemon/protocol.hpp"

#include <gtest/gtest.h>

#include "json/scan.hpp"

namespace mcpkeep::daemon {
namespace {

std::string every_byte() {
  std::string bytes = "%41%";
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  return bytes;
}

TEST(Protocol, AnAttachmentComesOutAsItWentInWhateverItsBytes) {
  const std::string odd = every_byte();
  Attachment sent{{{"/" + odd, {{"A", "b=" + odd}, {"EMPTY", ""}}, 027},
                   {"codex", 99},
                   {{config::Source::Kind::found, odd, odd + "!"}},
                   config::Wrapped{{odd, ""}, odd, {"k=" + odd}}},
                  odd,
                  true,
                  Level::debug,
                  4321,
                  41};
  const std::string line = encode(sent);
  const auto scanned = json::scan(line, 8);
  ASSERT_TRUE(scanned && !scanned->has_bad_utf8 && line.find('\n') == std::string::npos);

  const Attachment got = attachment_of(scanned->value);
  EXPECT_EQ(got.load_request.process_context.directory, "/" + odd);
  EXPECT_EQ(got.load_request.process_context.environment,
            sent.load_request.process_context.environment);
  EXPECT_EQ(got.load_request.process_context.umask, 027U);
  EXPECT_EQ(got.load_request.options.dialect, "codex");
  EXPECT_EQ(got.load_request.options.max_config_bytes, 99U);
  ASSERT_EQ(got.load_request.sources.size(), 1U);
  EXPECT_EQ(got.load_request.sources[0].kind, config::Source::Kind::found);
  EXPECT_EQ(got.load_request.sources[0].name, odd);
  EXPECT_EQ(got.load_request.sources[0].text, odd + "!");
  const config::Wrapped wrapped = got.load_request.wrapped.value_or(config::Wrapped());
  EXPECT_EQ(wrapped.command, (std::vector<std::string>{odd, ""}));
  EXPECT_EQ(wrapped.name, odd);
  EXPECT_EQ(wrapped.settings, std::vector{"k=" + odd});
  EXPECT_EQ(std::tuple(got.server, got.is_broker, got.log_level, got.client_pid, got.questions),
            std::tuple(std::optional(odd), true, Level::debug, 4321, std::int64_t{41}));
}

TEST(Protocol, WhatIsAbsentStaysAbsent) {
  const Attachment got = attachment_of(json::View::trusted(encode(Attachment())));
  EXPECT_FALSE(got.server || got.load_request.wrapped || got.load_request.process_context.umask ||
               got.is_broker);
}

TEST(Protocol, NumbersAreHeldToTheirRanges) {
  const Attachment got = attachment_of(json::View::trusted(
      R"({"log_level":9,"questions":-1,"recipe":{"umask":4095,"sources":[{"kind":-3}]}})"));
  EXPECT_EQ(got.log_level, Level::error);
  EXPECT_EQ(got.questions, 0);
  EXPECT_EQ(got.load_request.process_context.umask, 0777U);
  EXPECT_EQ(got.load_request.sources.at(0).kind, config::Source::Kind::named);
}

TEST(Protocol, ALogRecordHasThisForm) {
  const std::string line = encode(LogRecord{Level::warn, "s", "a \"b\""});
  EXPECT_EQ(line, R"({"level":2,"server":"s","message":"a \"b\""})");
  EXPECT_EQ(encode(record_of(json::View::trusted(line))), line);
}

TEST(Protocol, SocketsOfEveryReleaseAreKnownByTheirNames) {
  EXPECT_EQ(role_of_socket(daemon_socket_name()), Role::daemon);
  EXPECT_EQ(role_of_socket("daemon-9.0.0-0badcafe.sock"), Role::daemon);
  EXPECT_EQ(role_of_socket(serve_socket_name(7)), Role::serve);
  EXPECT_EQ(role_of_socket("lock"), std::nullopt);
  EXPECT_EQ(role_of_socket(".new-1234abcd"), std::nullopt);
}

}  // namespace
}  // namespace mcpkeep::daemon
