// What the runtimes of `serve`, `stdio` and `daemon` have in common.
#pragma once

#include "cli/command.hpp"
#include "gateway/gateway.hpp"
#include "runtime/runtime.hpp"

namespace mcpkeep::app {

runtime::RuntimeOptions runtime_options(const Limits& limits, const Log& log,
                                        const Invocation& invocation);

// How long to wait for the servers to end. Whatever is left by then is still ended by its keeper.
Duration longest_shutdown(gateway::Gateway& gateway);

}  // namespace mcpkeep::app
