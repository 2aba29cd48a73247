// The headers in which a modern request repeats parts of its body. A proxy may route or authorise
// by them, so a request is served only if the two agree.
#pragma once

#include <optional>

#include "http/server/request.hpp"
#include "mcp_server/handlers.hpp"
#include "mcp_server/incoming.hpp"

namespace mcpkeep::front {

std::optional<mcp_server::RpcError> check_mirrored_headers(const http::Request& http,
                                                           const mcp_server::Incoming& request);

// Which arguments a tool mirrors is known only once it has been found.
mcp_server::ParamsCheck mirrored_arguments_check(const http::Request& http);

}  // namespace mcpkeep::front
