#include "front/routes.hpp"

#include "base/text.hpp"
#include "front/status.hpp"
#include "front/tools_call.hpp"
#include "front/tools_list.hpp"

namespace mcpkeep::front {

void Routes::handle(const http::Request& request, http::Exchange& exchange) {
  const std::string_view path = request.path();
  const std::string_view method = request.method;
  const bool is_tools = path == "/tools";
  if (is_tools && method == "POST")
    return call_tool(gateway_, with_broker_, request.body, exchange);

  if (path == "/mcp" || path.starts_with("/mcp/")) {
    return method == "OPTIONS" ? exchange.respond(preflight(request))
                               : mcp_.handle(request, exchange);
  }

  const bool is_health = path == "/health" || path == "/v1/health";
  if (!is_tools && !is_health && path != "/api/servers") {
    return exchange.respond(http::error_response(
        404, fmt::format("There is nothing at {}. The tools are at /tools, and MCP at /mcp.",
                         quote(path))));
  }
  if (method == "OPTIONS") return exchange.respond(preflight(request));
  if (method != "GET" && method != "HEAD") {
    const std::string_view allowed = is_tools ? "GET, HEAD, POST, OPTIONS" : "GET, HEAD, OPTIONS";
    http::Response response = http::error_response(405, fmt::format("{} takes {}.", path, allowed));
    response.fields = fmt::format("Allow: {}\r\n", allowed);
    return exchange.respond(std::move(response));
  }
  if (is_tools) return list_tools(gateway_, with_broker_, exchange);
  exchange.respond(is_health ? http::Response{200, R"({"status":"ok"})"}
                             : status_of_servers(gateway_));
}

}  // namespace mcpkeep::front
