// SHA-256, and what is built on it. Digests are raw bytes.
#pragma once

#include <string>
#include <string_view>

namespace mcpkeep {

std::string sha256(std::string_view bytes);
// RFC 2104.
std::string hmac_sha256(std::string_view key, std::string_view bytes);

// Two lower-case digits a byte.
std::string to_hex(std::string_view bytes);

// The time that the comparison takes does not depend on where the texts differ.
bool equals_in_constant_time(std::string_view a, std::string_view b);

}  // namespace mcpkeep
