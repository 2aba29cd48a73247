// GET /api/servers: what has been observed of each server. It starts nothing.
#pragma once

#include "gateway/gateway.hpp"
#include "http/server/handler.hpp"

namespace mcpkeep::front {

void report_servers(gateway::Caller& caller, http::Exchange& exchange);

}  // namespace mcpkeep::front
