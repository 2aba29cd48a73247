// One call of one tool.
#pragma once

#include "shell/request.hpp"

namespace mcpkeep::app {

// The assignment names a server and a tool. Its arguments are used up.
std::unique_ptr<Job> calling_job(Assignment& assignment, gateway::Gateway& gateway,
                                 Audience& audience);

}  // namespace mcpkeep::app
