#include "auth/origin_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace mcpkeep::auth {
namespace {

bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

std::string_view without_port(std::string_view authority) {
  const std::size_t colon = authority.rfind(':');
  const bool has_port = colon != std::string_view::npos && is_number(authority.substr(colon + 1));
  return has_port ? authority.substr(0, colon) : authority;
}

bool is_dotted_quad(std::string_view host) {
  const auto parts = split(host, '.');
  return parts.size() == 4 && std::ranges::all_of(parts, is_number);
}

bool is_local(std::string_view authority) {
  const std::string_view host = without_port(authority);
  if (host == "127.0.0.1" || host == "[::1]" || equals_ignoring_case(host, "localhost"))
    return true;
  // Browsers never ask DNS about these.
  if (host.ends_with(".localhost")) return host.find_first_of("/@?#: \\") == std::string_view::npos;
  return host.starts_with("127.") && is_dotted_quad(host);
}

bool is_local_page(std::string_view origin) {
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (origin.starts_with(scheme)) return is_local(origin.substr(scheme.size()));
  }
  return false;
}

bool lists(const std::vector<std::string>& allowed, std::string_view value) {
  return std::ranges::any_of(allowed, [&](std::string_view item) {
    if (item.ends_with('/')) item.remove_suffix(1);
    return item == "*" || equals_ignoring_case(item, value);
  });
}

// Whether the origin is our own status page, at an IP address or under a name that no other site
// can have pointed at us. If keys are required, any name is accepted, since another site has no
// key.
bool is_own_page(std::string_view origin, std::string_view host,
                 const std::vector<std::string>& hosts, bool has_keys) {
  if (origin != fmt::format("http://{}", host) && origin != fmt::format("https://{}", host))
    return false;
  const std::string_view name = without_port(host);
  return has_keys || name.starts_with('[') || is_dotted_quad(name) ||
         std::ranges::any_of(hosts, [&](std::string_view item) {
           return equals_ignoring_case(item, name) || equals_ignoring_case(item, host);
         });
}

http::Handler::Screening forbid(const std::string& message) {
  return {http::error_response(403, message)};
}

}  // namespace

http::Handler::Screening OriginCheck::screen(const http::Request& head, bool has_keys) const {
  const auto host = head.field("host");
  if (host && (on_loopback || !hosts.empty()) && !is_local(*host) && !lists(hosts, *host) &&
      !lists(hosts, without_port(*host))) {
    return forbid(fmt::format("The host {} is not allowed. Name it in --allowed-hosts to admit it.",
                              quote(*host)));
  }
  const auto origin = head.field("origin");
  if (!origin) {
    if (head.field("sec-fetch-site") != "cross-site" || lists(origins, "*")) return {};
    // A link to the status page is allowed: opening the page changes nothing, and it cannot be
    // framed.
    if (head.path() == "/" && head.field("sec-fetch-mode") == "navigate") return {};
    return forbid(
        "A browser's cross-site request without an Origin is not allowed. --cors-origins '*' "
        "admits every site.");
  }
  if (!is_local_page(*origin) && !lists(origins, *origin) &&
      !(host && is_own_page(*origin, *host, hosts, has_keys))) {
    return forbid(fmt::format(
        "The origin {} is not allowed. Name it in --cors-origins to admit it.", quote(*origin)));
  }
  // The parser lets no line break into a field's value.
  return {.fields = fmt::format("Access-Control-Allow-Origin: {}\r\nVary: Origin\r\n"
                                "Access-Control-Expose-Headers: Mcp-Session-Id, Retry-After\r\n",
                                *origin)};
}

http::Response preflight(const http::Request& request) {
  http::Response response{204};
  response.fields = fmt::format(
      "Access-Control-Allow-Methods: GET, POST, DELETE, OPTIONS\r\n"
      "Access-Control-Allow-Headers: {}\r\n"
      "Access-Control-Max-Age: 600\r\n",
      request.field("access-control-request-headers").value_or("Content-Type"));
  if (request.field("access-control-request-private-network") == "true") {
    response.fields += "Access-Control-Allow-Private-Network: true\r\n";
  }
  return response;
}

}  // namespace mcpkeep::auth
