#include "front/routes.hpp"

#include "base/text.hpp"
#include "front/status.hpp"
#include "front/tools_call.hpp"
#include "front/tools_list.hpp"

namespace mcpkeep::front {
namespace {

bool fits_pattern(std::string_view pattern, std::string_view path) {
  for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos;) {
    if (!path.starts_with(pattern.substr(0, star))) return false;
    if (pattern.substr(star) == "**") return true;
    const std::size_t end = std::min(path.find('/', star), path.size());
    if (end == star) return false;
    pattern.remove_prefix(star + 1);
    path.remove_prefix(end);
  }
  return pattern == path;
}

bool takes_method(const Route& route, std::string_view method) {
  return route.method == method || (route.method == "GET" && method == "HEAD") ||
         (route.method == "*" && method != "OPTIONS");
}

}  // namespace

Routes::Routes(gateway::Gateway& gateway, Guard guard, bool with_broker)
    : gateway_(gateway), guard_(std::move(guard)), mcp_(gateway) {
  using enum Route::Access;
  using gateway::Caller;
  using http::Exchange;
  using http::Request;
  add({"GET", "/tools", key, [&gateway, with_broker](const Request&, Caller&, Exchange& exchange) {
         list_tools(gateway, with_broker, exchange);
       }});
  add({"POST", "/tools", key,
       [&gateway, with_broker](const Request& request, Caller&, Exchange& exchange) {
         call_tool(gateway, with_broker, request.body, exchange);
       }});
  for (const char* path : {"/mcp", "/mcp/**"}) {
    add({"*", path, key, [this](const Request& request, Caller&, Exchange& exchange) {
           mcp_.handle(request, exchange);
         }});
  }
  for (const char* path : {"/health", "/v1/health"}) {
    add({"GET", path, anyone, [](const Request&, Caller&, Exchange& exchange) {
           exchange.respond({200, R"({"status":"ok"})"});
         }});
  }
  add({"GET", "/api/servers", key, [&gateway](const Request&, Caller&, Exchange& exchange) {
         exchange.respond(status_of_servers(gateway));
       }});
}

void Routes::handle(const http::Request& request, http::Exchange& exchange) {
  const std::string_view path = request.path();
  for (const Route& route : routes_) {
    if (takes_method(route, request.method) && fits_pattern(route.path, path))
      return route.answer(request, gateway_.plain_caller(), exchange);
  }
  refuse(request, exchange);
}

void Routes::refuse(const http::Request& request, http::Exchange& exchange) const {
  const std::string_view path = request.path();
  std::string allowed;
  for (const Route& route : routes_) {
    if (fits_pattern(route.path, path))
      allowed += route.method + (route.method == "GET" ? ", HEAD, " : ", ");
  }
  if (allowed.empty()) {
    return exchange.respond(http::error_response(
        404, fmt::format("There is nothing at {}. The tools are at /tools, and MCP at /mcp.",
                         quote(path))));
  }
  if (request.method == "OPTIONS") return exchange.respond(preflight(request));
  allowed += "OPTIONS";
  http::Response response = http::error_response(
      405, fmt::format("{} takes {}.", printable_line(shortened(path, 200)), allowed));
  response.fields = fmt::format("Allow: {}\r\n", allowed);
  exchange.respond(std::move(response));
}

}  // namespace mcpkeep::front
