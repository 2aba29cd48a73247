#include "http/server/response.hpp"

#include "json/write.hpp"

namespace mcpkeep::http {
namespace {

std::string_view status_text(int status) {
  switch (status) {
    case 200: return "200 OK";
    case 202: return "202 Accepted";
    case 204: return "204 No Content";
    case 400: return "400 Bad Request";
    case 401: return "401 Unauthorized";
    case 403: return "403 Forbidden";
    case 404: return "404 Not Found";
    case 405: return "405 Method Not Allowed";
    case 406: return "406 Not Acceptable";
    case 408: return "408 Request Timeout";
    case 413: return "413 Content Too Large";
    case 417: return "417 Expectation Failed";
    case 429: return "429 Too Many Requests";
    case 431: return "431 Request Header Fields Too Large";
    case 501: return "501 Not Implemented";
    case 503: return "503 Service Unavailable";
    default: return "500 Internal Server Error";
  }
}

}  // namespace

Response error_response(int status, std::string_view message) {
  json::Writer body;
  body.begin_object().key("code").integer(status).key("message").string(message);
  body.key("type").string(status == 503 ? "unavailable_error" : "invalid_request_error");
  body.key("error").string(message).end_object();
  return {status, body.take()};
}

void append_head(std::string& out, const Response& response, std::string_view fields,
                 Persistence persistence, Framing framing) {
  out.append("HTTP/1.1 ").append(status_text(response.status));
  if (!response.body.empty() || framing != Framing::length)
    out.append("\r\nContent-Type: ").append(response.content_type);
  if (framing == Framing::chunks) out += "\r\nTransfer-Encoding: chunked";
  if (framing == Framing::length && response.status != 204) {
    out.append("\r\nContent-Length: ").append(std::to_string(response.body.size()));
  }
  out += "\r\nX-Content-Type-Options: nosniff\r\n";
  if (persistence == Persistence::keep_alive) out += "Connection: keep-alive\r\n";
  if (persistence == Persistence::close) out += "Connection: close\r\n";
  out.append(fields).append(response.fields).append("\r\n");
}

}  // namespace mcpkeep::http
