// The headers in which a modern request repeats parts of its body. A proxy may route or authorise
// by them, so a request is served only if the two agree.
#pragma once

#include <optional>

#include "front/mcp_incoming.hpp"
#include "front/mcp_methods.hpp"
#include "http/request.hpp"

namespace mcpkeep::front {

std::optional<RpcError> check_mirrored_headers(const http::Request& http, const Incoming& request);

// Which arguments a tool mirrors is known only once it has been found.
Vet vet_mirrored_arguments(const http::Request& http);

}  // namespace mcpkeep::front
