// How `tools` and `call` report that a server could not do what was asked.
#pragma once

#include <string>

#include "base/failure.hpp"
#include "config/config.hpp"
#include "shell/console.hpp"

namespace mcpkeep::app {

// Explains it on stderr. Returns the JSON object that says the same.
std::string tell_failure(Console& console, Failure failure);

// A name that is wrong is a mistake of usage.
int exit_code_for(const Failure& failure);

// Those of the config's warnings that may concern the server.
std::vector<std::string> warnings_about(const config::Config& config, const std::string& server);

}  // namespace mcpkeep::app
