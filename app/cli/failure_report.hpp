// How the commands report a server's failure and its config's warnings.
#pragma once

#include <string>

#include "base/failure.hpp"
#include "config/config.hpp"

namespace mcpkeep::app {

struct FailureReport {
  std::string line;    // for stderr
  std::string object;  // the same as JSON
};
FailureReport report_of(Failure failure);

// An unknown tool or an invalid request is a usage error.
int exit_code_for(const Failure& failure);

// " Did you mean NAME?" if the config has a server with a name near to this one, or else "".
std::string server_suggestion(const config::Config& config, std::string_view name);

// Those of the config's warnings that may concern the server.
std::vector<std::string> warnings_about(const config::Config& config, const std::string& server);

}  // namespace mcpkeep::app
