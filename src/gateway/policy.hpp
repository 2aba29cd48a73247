// Policy judges names exactly, and a server may not. These keep a lenient server from reading into
// a request a tool that policy has not seen.
#pragma once

#include <string_view>

#include "config/config.hpp"
#include "gateway/key.hpp"

namespace mcpkeep::gateway {

// Whether some tool may be withheld. If so, only a tool that is offered is ever named to the
// server.
bool withholds_tools(const config::Server& server, const SharedKey& key);

// Whether a method other than tools/call may go to such a server.
bool may_forward(std::string_view method, const SharedKey& key);

// Whether some JSON reader takes this member for "name": one that ignores case, dashes and
// underscores, or ends a string at a NUL.
bool could_mean_name(std::string_view member);

}  // namespace mcpkeep::gateway
