#include "shell/request.hpp"

#include "cli/failure_report.hpp"
#include "shell/call.hpp"
#include "shell/tools.hpp"

namespace mcpkeep::app {

std::unique_ptr<Job> job_for(Assignment& assignment, gateway::Gateway& gateway,
                             Audience& audience) {
  return assignment.kind == Assignment::Kind::call ? calling_job(assignment, gateway, audience)
                                                   : listing_job(assignment, gateway, audience);
}

void adjust(config::Config& config, const Assignment& assignment) {
  if (!assignment.timeout) return;
  for (config::Server& server : config.servers) server.timeout = assignment.timeout;
}

std::string tell_failure(Audience& audience, Failure failure) {
  auto [line, object] = report_of(std::move(failure));
  audience.say(Audience::Say::line, line);
  return object;
}

}  // namespace mcpkeep::app
