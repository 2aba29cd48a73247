// The HTTP front end: which code answers which path.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "front/guard.hpp"
#include "front/mcp_http.hpp"
#include "gateway/gateway.hpp"
#include "http/handler.hpp"

namespace mcpkeep::front {

struct Route {
  // Who may use it, once there are keys.
  enum class Access { anyone, key, admin };
  // `caller` stands for all who have the request's key and are no MCP client.
  using Answer = std::function<void(const http::Request& request, gateway::Caller& caller,
                                    http::Exchange& exchange)>;

  std::string method;  // GET also serves HEAD; "*" is any
  std::string path;    // a `*` is one segment, and a last `**` is all the rest
  Access access;
  Answer answer;
};

class Routes final : public http::Handler {
 public:
  // With health, /tools, /mcp and /api/servers.
  Routes(gateway::Gateway& gateway, Guard guard, bool with_broker);

  void add(Route route) { routes_.push_back(std::move(route)); }

  Screening screen(const http::Request& head) override { return guard_.screen(head); }
  void handle(const http::Request& request, http::Exchange& exchange) override;

 private:
  void refuse(const http::Request& request, http::Exchange& exchange) const;

  gateway::Gateway& gateway_;
  Guard guard_;
  McpHttp mcp_;
  std::vector<Route> routes_;
};

}  // namespace mcpkeep::front
