// The HTTP front end: which code answers which path.
#pragma once

#include "front/guard.hpp"
#include "front/mcp_http.hpp"
#include "gateway/gateway.hpp"
#include "http/handler.hpp"

namespace mcpkeep::front {

class Routes final : public http::Handler {
 public:
  Routes(gateway::Gateway& gateway, Guard guard, bool with_broker)
      : gateway_(gateway), guard_(std::move(guard)), with_broker_(with_broker), mcp_(gateway) {}

  Screening screen(const http::Request& head) override { return guard_.screen(head); }
  void handle(const http::Request& request, http::Exchange& exchange) override;

 private:
  gateway::Gateway& gateway_;
  Guard guard_;
  bool with_broker_;
  McpHttp mcp_;
};

}  // namespace mcpkeep::front
