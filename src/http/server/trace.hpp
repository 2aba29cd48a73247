// W3C trace context, from HTTP headers to the `_meta` in which MCP carries it.
#pragma once

#include <string>

#include "http/server/request.hpp"

namespace mcpkeep::http {

// The request's traceparent, tracestate and baggage as JSON members, without braces. A traceparent
// that is malformed or stands twice is left out, and the tracestate with it.
std::string trace_of(const http::Request& request);

}  // namespace mcpkeep::http
