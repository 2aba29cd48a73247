#include "task/task.hpp"

#include "call/calling.hpp"
#include "front/failure_json.hpp"
#include "tools/listing.hpp"

namespace mcpkeep::app {

std::unique_ptr<Task> task_for(Assignment& assignment, gateway::Gateway& gateway,
                               Audience& audience) {
  return assignment.kind == Assignment::Kind::call ? calling_task(assignment, gateway, audience)
                                                   : listing_task(assignment, gateway, audience);
}

void adjust(config::Config& config, const Assignment& assignment) {
  if (!assignment.timeout) return;
  for (config::Server& server : config.servers) server.timeout = assignment.timeout;
}

std::string tell_failure(Audience& audience, Failure failure) {
  // The command ends here, and the next one does not wait for a back-off.
  failure.retry_after.reset();
  failure.next.clear();
  const bool is_call = failure.stage == Stage::call;
  const std::string text = is_call ? describe(failure) : describe_cause(failure);
  audience.say(Audience::Say::line, "mcpkeep: " + text);
  json::Writer out;
  front::write_failure(out.begin_object(), failure, text);
  return out.end_object().take();
}

}  // namespace mcpkeep::app
