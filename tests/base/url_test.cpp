#include "base/url.hpp"

#include <gtest/gtest.h>

#include "base/base64.hpp"

namespace mcpkeep {
namespace {

std::string shown(const Result<Url>& url) {
  return url ? url->text() : url.error().message;
}

TEST(Url, IsWrittenOutInOneWay) {
  EXPECT_EQ(shown(parse_url("HTTPS://u:p@Host.Test:443/A b/é?q=%20\"#f")),
            "https://host.test/A%20b/%C3%A9?q=%20%22");
  EXPECT_EQ(shown(parse_url("http://[::1]:8080?x")), "http://[::1]:8080?x");
  EXPECT_EQ(parse_url("http://a.test@b.test@c.test/@d.test")->host, "c.test");
}

TEST(Url, AHostMayStartLikeAnAddress) {
  EXPECT_EQ(parse_url("http://10.0.0.1.example/a")->host, "10.0.0.1.example");
  EXPECT_EQ(shown(parse_url("http://[::FFFF:1.2.3.4]/%2f%[]")), "http://[::ffff:1.2.3.4]/%2f%[]");
}

TEST(Url, WhatReadersDisagreeOnIsRefused) {
  for (const char* text :
       {"http://", "http://a.test\\@b.test/", "http://a%2etest/", "http://a:0", "http://a:65536",
        "http://a:8x", "http://[::1", "http://[::1]x", "http://[fe80::1%25eth0]", "http://a b/",
        "http://[1::2::3]", "http://[]", "http://a::1", "http://é.test"}) {
    EXPECT_EQ(shown(parse_url(text)), "has no valid host and port") << text;
  }
  EXPECT_EQ(shown(parse_url("http://a/\r\nb")), "holds a control character");
  EXPECT_EQ(shown(parse_url("javascript:1")), "does not start with https:// or http://");
}

TEST(Url, AReferenceStartsFromItsBase) {
  const Url base = *parse_url("https://a.test/b/c?d");
  for (const auto& [reference, expected] :
       std::initializer_list<std::pair<const char*, const char*>>{
           {"", "https://a.test/b/c?d"},
           {"?e", "https://a.test/b/c?e"},
           {"e?f:g", "https://a.test/b/e?f:g"},
           {"/e", "https://a.test/e"},
           {"//e.test", "https://e.test"},
           {"http://e.test/", "http://e.test/"}}) {
    EXPECT_EQ(shown(resolve_url(base, reference)), expected);
  }
}

TEST(Form, CarriesAnyTextAndRefusesANameTwice) {
  std::string form = "x=1+2%zz&y=1&y=1";
  append_to_form(form, "z", "a&b=c é+");
  EXPECT_EQ(form, "x=1+2%zz&y=1&y=1&z=a%26b%3Dc%20%C3%A9%2B");
  EXPECT_EQ(form_value(form, "x"), "1 2%zz");
  EXPECT_EQ(form_value(form, "y"), std::nullopt);
  EXPECT_EQ(form_value(form, "z"), "a&b=c é+");
}

TEST(Base64, EncodesInBothAlphabets) {
  EXPECT_EQ(encode_base64(""), "");
  EXPECT_EQ(encode_base64("f"), "Zg==");
  EXPECT_EQ(encode_base64("foobar"), "Zm9vYmFy");
  EXPECT_EQ(encode_base64("\xfb\xff"), "+/8=");
  EXPECT_EQ(encode_base64url("\xfb\xff"), "-_8");
}

}  // namespace
}  // namespace mcpkeep
