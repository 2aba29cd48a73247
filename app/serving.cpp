#include "serving.hpp"

#include <algorithm>

namespace mcpkeep::app {

host::HostOptions host_options(const Limits& limits, const Log& log, const Invocation& invocation) {
  return {limits, log, host::default_cache_folder(invocation.caller.environment),
          invocation.original_open_files};
}

void report(const config::Config& config, const Log& log) {
  for (const std::string& source : config.sources) log(Level::info, "read {}", source);
  for (const std::string& warning : config.warnings) log(Level::warn, "{}", warning);
  for (const config::Server& server : config.servers) {
    if (server.disabled || server.problem.empty()) continue;
    log.about(server.name)(Level::error, "cannot be used: {}", server.problem);
  }
}

Duration longest_shutdown(gateway::Gateway& gateway) {
  // The keeper's 500 ms between SIGTERM and SIGKILL, and a little.
  constexpr Duration margin{1000};
  Duration grace{};
  for (const gateway::Server& server : gateway.servers())
    grace = std::max(grace, server.config().stop_grace);
  return grace + margin;
}

}  // namespace mcpkeep::app
