// GET /api/servers: what has been observed of each server. It starts nothing.
#pragma once

#include "gateway/gateway.hpp"
#include "http/server/handler.hpp"

namespace mcpkeep::front {

using Measure = decltype(pool::Services::measure);

// `measure` must outlive the exchange.
void report_servers(gateway::Gateway& gateway, gateway::Caller& caller, const Measure& measure,
                    http::Exchange& exchange);

}  // namespace mcpkeep::front
