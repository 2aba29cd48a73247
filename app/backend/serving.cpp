#include "backend/serving.hpp"

#include <algorithm>

namespace mcpkeep::app {

runtime::RuntimeOptions runtime_options(const Limits& limits, const Log& log,
                                        const Invocation& invocation) {
  return {limits, log, runtime::default_cache_folder(invocation.process_context.environment),
          invocation.original_open_files, true};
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
