// /api/servers/NAME/…: one server's tools and log, and restarting or stopping it.
#pragma once

#include "gateway/gateway.hpp"
#include "http/server/handler.hpp"

namespace mcpkeep::front {

struct ServerRequest {
  gateway::Gateway& gateway;
  gateway::Server& server;
  const http::Request& http;
  gateway::Caller& caller;
  http::Exchange& exchange;
};

void answer_with_tools(const ServerRequest& asked);
void answer_with_logs(const ServerRequest& asked);
void answer_by_restart(const ServerRequest& asked);
void answer_by_stop(const ServerRequest& asked);

}  // namespace mcpkeep::front
