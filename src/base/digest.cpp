#include "base/digest.hpp"

// The plain digest functions need no provider, whose loading costs megabytes and milliseconds.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <array>

namespace mcpkeep {
namespace {

std::string digest_of(std::string_view first, std::string_view second) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, first.data(), first.size());
  SHA256_Update(&state, second.data(), second.size());
  SHA256_Final(digest.data(), &state);
  return {digest.begin(), digest.end()};
}

std::string keyed_pass(std::string block, char pad, std::string_view bytes) {
  for (char& c : block) c = static_cast<char>(c ^ pad);
  return digest_of(block, bytes);
}

}  // namespace

std::string sha256(std::string_view bytes) {
  return digest_of(bytes, {});
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  std::string block = key.size() > SHA256_CBLOCK ? sha256(key) : std::string(key);
  block.resize(SHA256_CBLOCK);
  return keyed_pass(block, 0x5c, keyed_pass(block, 0x36, bytes));
}

std::string to_hex(std::string_view bytes) {
  const auto* const first = reinterpret_cast<const unsigned char*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
}

bool equals_in_constant_time(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace mcpkeep
