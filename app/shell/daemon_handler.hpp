// The daemon's side of a job.
#pragma once

#include "daemon/server/control_connection.hpp"

namespace mcpkeep::app {

// The handler of `job_request`.
void take_job(daemon::Visit& visit, json::View request);

}  // namespace mcpkeep::app
