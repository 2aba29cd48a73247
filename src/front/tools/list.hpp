// GET /tools, as llama.cpp's clients expect it.
#pragma once

#include "gateway/gateway.hpp"
#include "http/server/handler.hpp"

namespace mcpkeep::front {

void list_tools(gateway::Gateway& gateway, gateway::Caller& caller, bool with_broker,
                http::Exchange& exchange);

}  // namespace mcpkeep::front
