// The protocol's revisions. Legacy ones open with `initialize`; the modern one has no handshake
// and repeats the version in every request.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace mcpkeep::mcp {

enum class Era { legacy, modern };

// Newest first. The last was never a published revision, but the first SDKs answer with it.
inline constexpr std::array<std::string_view, 5> legacy_versions = {
    "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"};
inline constexpr std::string_view modern_version = "2026-07-28";

inline constexpr int unsupported_version_code = -32022;

// What we tell servers that we can do for them. It is part of a process's and a catalog's key.
inline constexpr std::string_view client_capabilities = "{}";

std::string initialize_params(std::string_view version);

// The members that every modern request has in `params._meta`, without the braces.
std::string modern_meta_members();

}  // namespace mcpkeep::mcp
