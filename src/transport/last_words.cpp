#include "transport/last_words.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace mcpkeep::transport {
namespace {

// Shorter values, such as `true`, are also ordinary words.
constexpr std::size_t shortest_secret = 8;

bool names_a_secret(std::string_view name) {
  std::string upper(name);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  constexpr std::string_view signs[] = {"TOKEN", "SECRET",     "PASS",  "KEY",
                                        "AUTH",  "CREDENTIAL", "COOKIE"};
  return upper.ends_with("_PAT") || std::ranges::any_of(signs, [&](std::string_view sign) {
           return upper.find(sign) != std::string::npos;
         });
}

// The password of `scheme://user:password@host`.
std::string_view url_password(std::string_view text) {
  const std::size_t scheme = text.find("://");
  if (scheme == std::string_view::npos) return {};
  text.remove_prefix(scheme + 3);
  text = text.substr(0, text.find('/'));
  const std::size_t colon = text.find(':');
  const std::size_t at = text.rfind('@');
  return at != std::string_view::npos && colon < at ? text.substr(colon + 1, at - colon - 1) : "";
}

std::vector<std::string> secrets_of(const Launch& launch) {
  std::vector<std::string> secrets;
  const auto consider = [&](std::string_view name, std::string_view value) {
    // A path says where a secret is, and a user needs to see it.
    const bool whole = names_a_secret(name) && !value.starts_with('/');
    const std::string_view secret = whole ? value : url_password(value);
    if (secret.size() >= shortest_secret) secrets.emplace_back(secret);
  };
  for (const auto& [name, value] : launch.environment) consider(name, value);
  std::string_view option;
  for (const std::string_view word : launch.args) {
    const std::size_t equals = word.find('=');
    if (equals != std::string_view::npos) consider(word.substr(0, equals), word.substr(equals + 1));
    if (!word.starts_with('-')) consider(option, word);
    option = word.starts_with('-') && equals == std::string_view::npos ? word : "";
  }
  std::ranges::sort(secrets, std::greater(), &std::string::size);
  return secrets;
}

bool is_content_length(std::string_view line) {
  constexpr std::string_view header = "Content-Length:";
  return equals_ignoring_case(line.substr(0, header.size()), header);
}

}  // namespace

LastWords::LastWords(const Launch& launch, std::size_t tail_bytes)
    : tail_bytes_(tail_bytes),
      secrets_(secrets_of(launch)),
      margin_(secrets_.empty() ? 1 : secrets_.front().size()),
      stderr_(tail_bytes + margin_),
      stray_(tail_bytes + margin_) {}

void LastWords::add_stray(std::string_view line) {
  ++stray_lines_;
  saw_content_length_ |= is_content_length(line);
  stray_.append(line);
  stray_.append("\n");
}

void LastWords::explain(Failure& failure, std::string_view unfinished) const {
  Tail stray = stray_;
  stray.append(unfinished);
  failure.stderr_tail = shown(stderr_.bytes());
  failure.stdout_tail = shown(stray.bytes());
  if (saw_content_length_) {
    failure.hints.emplace_back(
        "It writes Content-Length headers, but MCP over stdio is one JSON message per line.");
  }
}

std::string LastWords::excerpt(std::string_view text, std::size_t limit) const {
  return shortened(masked(text.substr(0, limit + margin_)), limit);
}

// Keeps the length, so that a later cut falls where it would have.
std::string LastWords::masked(std::string_view text) const {
  std::string out(text);
  for (const std::string& secret : secrets_) {
    for (std::size_t at = text.find(secret); at != std::string::npos;
         at = text.find(secret, at + secret.size())) {
      out.replace(at, secret.size(), secret.size(), '*');
    }
  }
  return out;
}

std::string LastWords::shown(std::string_view tail) const {
  const std::string all = masked(tail);
  std::string_view text = all;
  const bool cut = text.size() > tail_bytes_;
  if (cut) {
    text.remove_prefix(text.size() - tail_bytes_);
    while (!text.empty() && (static_cast<unsigned char>(text[0]) & 0xC0U) == 0x80)
      text.remove_prefix(1);
  }
  return (cut ? "…" : "") + printable_lines(trimmed(text));
}

}  // namespace mcpkeep::transport
