// The list of what the servers offer.
#pragma once

#include "shell/request.hpp"

namespace mcpkeep::app {

std::unique_ptr<Job> listing_job(const Assignment& assignment, gateway::Gateway& gateway,
                                 Audience& audience);

}  // namespace mcpkeep::app
