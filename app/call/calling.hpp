// One call of one tool.
#pragma once

#include "task/task.hpp"

namespace mcpkeep::app {

// The assignment names a server and a tool. Its arguments are used up.
std::unique_ptr<Task> calling_task(Assignment& assignment, gateway::Gateway& gateway,
                                   Audience& audience);

}  // namespace mcpkeep::app
