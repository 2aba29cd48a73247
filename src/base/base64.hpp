#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mcpkeep {

// RFC 4648's first alphabet, with its padding. Nothing, if the text is anything else.
std::optional<std::string> decode_base64(std::string_view text);

std::string encode_base64(std::string_view bytes);
// The alphabet for URLs, without padding.
std::string encode_base64url(std::string_view bytes);

}  // namespace mcpkeep
