// The daemon's side of a shell request.
#pragma once

#include "daemon/server/control_connection.hpp"

namespace mcpkeep::app {

// The handler of `shell_request_line`.
void handle_shell_request(daemon::ControlConnection& connection, json::View request);

}  // namespace mcpkeep::app
