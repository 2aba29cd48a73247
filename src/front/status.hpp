// GET /api/servers: what has been observed of each server. It starts nothing.
#pragma once

#include "gateway/gateway.hpp"
#include "http/response.hpp"

namespace mcpkeep::front {

http::Response status_of_servers(gateway::Gateway& gateway, const gateway::Caller& caller);

}  // namespace mcpkeep::front
