// MCP's Streamable HTTP, at /mcp and /mcp/NAME: stateless for the modern era, and with sessions for
// the legacy one. Loop thread only; it must outlive the HTTP server.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "front/mcp_response.hpp"
#include "front/mcp_session.hpp"
#include "http/handler.hpp"

namespace mcpkeep::front {

class McpHttp : Pinned {
 public:
  explicit McpHttp(gateway::Gateway& gateway) : gateway_(gateway) {}

  void handle(const http::Request& request, http::Exchange& exchange);

 private:
  struct Kept : Pinned {
    Kept(McpHttp& owner, const std::string& id, Endpoint endpoint);

    bool is_busy() const { return stream != nullptr || session.has_open_requests(); }

    Session session;
    McpResponse* stream = nullptr;
    Time last_used;
    Timer expiry;
  };

  Result<Endpoint> endpoint_of(const http::Request& request);
  void post(const http::Request& request, Endpoint endpoint, http::Exchange& exchange);
  void post_modern(const http::Request& request, const Incoming& message, Endpoint endpoint,
                   http::Exchange& exchange);
  void initialize(const Incoming& message, Endpoint endpoint, McpResponse::Terms terms,
                  http::Exchange& exchange);
  void open_stream(const std::string& id, Kept& kept, http::Exchange& exchange);
  Kept* find(const http::Request& request, Endpoint endpoint, json::View id,
             http::Exchange& exchange);
  bool make_room();
  void on_expiry(const std::string& id);
  void end(const std::string& id);

  gateway::Gateway& gateway_;
  Parking parking_;
  std::map<std::string, Kept, std::less<>> sessions_;
};

}  // namespace mcpkeep::front
