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

inline constexpr int resource_not_found_code = -32002;  // legacy only
inline constexpr int header_mismatch_code = -32020;
inline constexpr int missing_capability_code = -32021;
inline constexpr int unsupported_version_code = -32022;
inline constexpr int url_elicitation_code = -32042;  // legacy only

// Keys of `_meta` in the modern era.
inline constexpr std::string_view version_key = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";
inline constexpr std::string_view client_info_key = "io.modelcontextprotocol/clientInfo";
inline constexpr std::string_view log_level_key = "io.modelcontextprotocol/logLevel";
inline constexpr std::string_view server_info_key = "io.modelcontextprotocol/serverInfo";
inline constexpr std::string_view subscription_id_key = "io.modelcontextprotocol/subscriptionId";

// Whether a key of a request's `_meta` is for the next hop only, so that we write our own.
bool is_per_hop(std::string_view key);

std::string initialize_params(std::string_view version, std::string_view capabilities = "{}");

// The members that every modern request has in `params._meta`, without the braces. `info` and
// `capabilities` are JSON; without `info` we name ourselves.
std::string modern_meta_members(std::string_view capabilities = "{}", std::string_view info = {},
                                std::string_view log_level = {});

}  // namespace mcpkeep::mcp
