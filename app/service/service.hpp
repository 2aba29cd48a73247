// `mcpkeep serve` at work, once its options are settled.
#pragma once

#include <string>

#include "command.hpp"
#include "config/recipe.hpp"
#include "front/guard.hpp"
#include "io/sockets.hpp"
#include "service/access.hpp"
#include "service/operations.hpp"

namespace mcpkeep::app {

// All that the options have settled.
struct ServicePlan {
  config::Recipe recipe;
  config::Reading reading;
  io::Bound bound;
  Access access;
  std::string url;
  front::Guard guard;
  bool with_broker = false;
  bool warmup = false;
  bool with_page = true;
  OperationPlan operations;
};

// Returns when it has been told to stop, and has.
void run_service(ServicePlan plan, const Invocation& invocation, const Log& log);

}  // namespace mcpkeep::app
