#include "mcp/versions.hpp"

#include <fmt/core.h>

#include "base/version.hpp"

namespace mcpkeep::mcp {
namespace {

std::string client_info() {
  return fmt::format(R"({{"name":"mcpkeep","version":"{}"}})", version());
}

}  // namespace

bool is_per_hop(std::string_view key) {
  return key == "progressToken" || key == version_key || key == capabilities_key ||
         key == client_info_key || key == log_level_key;
}

std::string initialize_params(std::string_view version, std::string_view capabilities) {
  return fmt::format(R"({{"protocolVersion":"{}","capabilities":{},"clientInfo":{}}})", version,
                     capabilities, client_info());
}

std::string modern_meta_members(std::string_view capabilities, std::string_view info,
                                std::string_view log_level) {
  std::string members = fmt::format(R"("{}":"{}","{}":{},"{}":{})", version_key, modern_version,
                                    capabilities_key, capabilities, client_info_key,
                                    info.empty() ? std::string_view(client_info()) : info);
  if (!log_level.empty()) members += fmt::format(R"(,"{}":"{}")", log_level_key, log_level);
  return members;
}

}  // namespace mcpkeep::mcp
