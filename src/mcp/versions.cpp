#include "mcp/versions.hpp"

#include <fmt/core.h>

#include "base/version.hpp"

namespace mcpkeep::mcp {
namespace {

std::string client_info() {
  return fmt::format(R"({{"name":"mcpkeep","version":"{}"}})", version());
}

}  // namespace

std::string initialize_params(std::string_view version) {
  return fmt::format(R"({{"protocolVersion":"{}","capabilities":{},"clientInfo":{}}})", version,
                     client_capabilities, client_info());
}

std::string modern_meta_members() {
  return fmt::format(
      R"("{0}protocolVersion":"{1}","{0}clientCapabilities":{2},"{0}clientInfo":{3})",
      "io.modelcontextprotocol/", modern_version, client_capabilities, client_info());
}

}  // namespace mcpkeep::mcp
