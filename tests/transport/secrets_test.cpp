#include "transport/secrets.hpp"

#include <gtest/gtest.h>

namespace mcpkeep::transport {
namespace {

using Secrets = std::vector<std::string>;

Secrets in_variable(const std::string& name, const std::string& value) {
  return secrets_of({.environment = {{name, value}}});
}

Secrets in_arguments(std::vector<std::string> args) {
  return secrets_of({.args = std::move(args)});
}

TEST(Secrets, AVariableIsSecretByItsName) {
  for (const char* name : {"GH_TOKEN", "clientSecret", "PGPASSWORD", "api_key", "AUTH",
                           "CREDENTIALS", "COOKIE", "GITHUB_PAT"}) {
    EXPECT_EQ(in_variable(name, "12345678"), Secrets{"12345678"}) << name;
  }
  for (const char* name : {"REGION", "PATH", "PATTERN"}) {
    EXPECT_EQ(in_variable(name, "12345678"), Secrets{}) << name;
  }
}

TEST(Secrets, ShortValuesAndPathsAreNotSecret) {
  EXPECT_EQ(in_variable("TOKEN", "1234567"), Secrets{});
  EXPECT_EQ(in_variable("KEY_FILE", "/Users/Me/Keys/API/My.pem"), Secrets{});
  EXPECT_EQ(in_variable("SSH_AUTH_SOCK", "/run/user/1000/keyring/ssh"), Secrets{});
}

TEST(Secrets, Base64ThatBeginsWithASlashIsNoPath) {
  EXPECT_EQ(in_variable("SECRET", "/QmZx9+TtRuVw0aB"), Secrets{"/QmZx9+TtRuVw0aB"});
}

TEST(Secrets, TheLineBreakAfterAValueIsNoPartOfIt) {
  EXPECT_EQ(in_variable("TOKEN", "12345678\n"), Secrets{"12345678"});
}

TEST(Secrets, AnOptionsValueIsSecretByTheOptionsName) {
  EXPECT_EQ(
      in_arguments({"--api-key", "value-one", "positional", "--token=value-two", "another one",
                    "--no-auth", "--transport", "streamable", "-e", "DB_PASS=value-six"}),
      (Secrets{"value-one", "value-six", "value-two"}));
}

TEST(Secrets, AUrlHasThemInItsPasswordAndItsQuery) {
  EXPECT_EQ(in_variable("DB", "pg://me:p@ssword@host/a@b"), Secrets{"p@ssword"});
  EXPECT_EQ(in_variable("DB", "pg://host:54325432/a@b"), Secrets{});
  EXPECT_EQ(in_arguments({"--url=https://host/mcp?profile=somebody&api_key=12345678&x=1"}),
            Secrets{"12345678"});
}

TEST(Secrets, HeadersAndConnectionStringsNameThem) {
  EXPECT_EQ(in_arguments({"--header", "Authorization: Bearer abc.def.ghi", "--header",
                          "X-Api-Key:12345678", "--header", "Accept: application/json"}),
            (Secrets{"abc.def.ghi", "12345678"}));
  EXPECT_EQ(in_variable("HEADERS", R"({"Authorization": "Basic dXNlcjpwdw==", "V": "2022-06-28"})"),
            Secrets{"dXNlcjpwdw=="});
  EXPECT_EQ(in_variable("DB", "Server=somewhere;Password=12345678;Pooling=true"),
            Secrets{"12345678"});
}

TEST(Secrets, ATokenIsSecretWithoutItsSchemeToo) {
  EXPECT_EQ(in_variable("AUTH_HEADER", "Bearer 12345678"),
            (Secrets{"Bearer 12345678", "12345678"}));
}

TEST(Secrets, AValueIsSecretByItsOrigin) {
  EXPECT_EQ(secrets_of({.secrets = {"12345678\n", "1234567", "/a/long/path", "./another/one"}}),
            Secrets{"12345678"});
}

TEST(Secrets, TheUserOfAnHttpsUrlWithoutAPasswordIsAToken) {
  EXPECT_EQ(in_variable("REPO", "git+https://12345678@host/a"), Secrets{"12345678"});
  EXPECT_EQ(in_variable("DB", "pg://postgres@host/a"), Secrets{});
}

TEST(Secrets, TheyAreKnownEscapedForJsonAndWithoutPercentEscapes) {
  EXPECT_EQ(in_variable("TOKEN", R"(1234"678)"), (Secrets{R"(1234\"678)", R"(1234"678)"}));
  EXPECT_EQ(in_variable("DB", "pg://me:p%40ss%zzw%4@host"),
            (Secrets{"p%40ss%zzw%4", "p@ss%zzw%4"}));
}

TEST(Secrets, EachLongLineOfAKeyIsSecret) {
  const Secrets secrets =
      in_variable("KEY", "-----BEGIN A LONG LABEL-----\r\n12345678901234567890\r\nshort");
  ASSERT_EQ(secrets.size(), 3);
  EXPECT_EQ(secrets.back(), "12345678901234567890");
}

}  // namespace
}  // namespace mcpkeep::transport
