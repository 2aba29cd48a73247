#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mcpkeep {

// Decodes standard base64 with padding (RFC 4648). Returns nothing for any other text.
std::optional<std::string> decode_base64(std::string_view text);

std::string encode_base64(std::string_view bytes);
// Encodes with the URL-safe alphabet, without padding.
std::string encode_base64url(std::string_view bytes);

}  // namespace mcpkeep
