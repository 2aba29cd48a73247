// The daemon's side of a task.
#pragma once

#include "daemon/visit.hpp"

namespace mcpkeep::app {

// The handler of `task_request`.
void take_task(daemon::Visit& visit, json::View request);

}  // namespace mcpkeep::app
