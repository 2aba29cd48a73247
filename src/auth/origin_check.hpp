// Keeps web pages from using a visitor's mcpkeep: by a cross-site request, or by pointing their own
// name at loopback.
#pragma once

#include <string>
#include <vector>

#include "http/server/handler.hpp"

namespace mcpkeep::auth {

struct OriginCheck {
  std::vector<std::string> origins;  // beside pages on localhost; `*` is any
  std::vector<std::string> hosts;    // beside localhost; `*` is any
  bool on_loopback = true;           // elsewhere, we cannot know our own names

  http::Handler::Screening screen(const http::Request& head, bool has_keys) const;
};

// The answer to OPTIONS, from a page that has passed the guard.
http::Response preflight(const http::Request& request);

}  // namespace mcpkeep::auth
