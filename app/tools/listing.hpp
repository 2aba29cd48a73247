// The list of what the servers offer.
#pragma once

#include "task/task.hpp"

namespace mcpkeep::app {

std::unique_ptr<Task> listing_task(const Assignment& assignment, gateway::Gateway& gateway,
                                   Audience& audience);

}  // namespace mcpkeep::app
