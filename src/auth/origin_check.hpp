// Keeps a web page from using the mcpkeep on its reader's machine, whether by a cross-site request
// or by DNS rebinding.
#pragma once

#include <string>
#include <vector>

#include "http/server/handler.hpp"

namespace mcpkeep::auth {

struct OriginCheck {
  std::vector<std::string> origins;  // allowed in addition to pages on localhost; `*` is any
  std::vector<std::string> hosts;    // allowed in addition to localhost; `*` is any
  bool on_loopback = true;           // on another address, we cannot know our own names

  http::Handler::Screening screen(const http::Request& head, bool has_keys) const;
};

// The answer to OPTIONS from a page that has passed the check.
http::Response preflight(const http::Request& request);

}  // namespace mcpkeep::auth
