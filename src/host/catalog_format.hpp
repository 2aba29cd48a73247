// A catalog as it is stored. Every later release must read what this one writes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mcp/catalog.hpp"

namespace mcpkeep::host {

std::string encode_catalog(const mcp::Catalog& catalog);

// Nothing, if the text is damaged or of an unknown version.
std::optional<mcp::Catalog> decode_catalog(std::string_view text);

}  // namespace mcpkeep::host
