// The list of what the servers offer.
#pragma once

#include "job/job.hpp"

namespace mcpkeep::app {

std::unique_ptr<Job> listing_job(const Assignment& assignment, gateway::Gateway& gateway,
                                 Audience& audience);

}  // namespace mcpkeep::app
