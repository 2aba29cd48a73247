// The end of the user's part of a login: the browser's request to our loopback port or, where the
// browser is on another machine, the URL of that request, pasted on stdin.
#pragma once

#include <optional>
#include <string>

#include "base/context.hpp"
#include "oauth/authorization.hpp"
#include "os/io/loop.hpp"
#include "os/io/sockets.hpp"

namespace mcpkeep::app {

inline constexpr std::string_view callback_path = "/callback";

// Runs the loop until there is a redirect that answers `authorization`, and returns its query.
// Nothing, if `limit` has passed.
std::optional<std::string> await_redirect(io::Loop& loop, const Context& context, io::Bound bound,
                                          const oauth::Authorization& authorization,
                                          Duration limit);

}  // namespace mcpkeep::app
