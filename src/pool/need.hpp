// What a caller can wait for from a server.
#pragma once

#include "base/clock.hpp"

namespace mcpkeep::pool {

// The first four start no process if the cache has what they ask for.
enum class Need {
  cached,     // whatever the cache has, which may be nothing
  greeting,   // the handshake's result; from a running process, if the server seems broken
  catalog,    // the greeting and the tools
  all_lists,  // the greeting, the tools, the prompts and the resources
  process,    // a running process
  current,    // a running process that has listed every change of tools that it has announced
};

// How long a caller that already has a list waits for a newer one.
inline constexpr Duration refresh_wait{1000};

}  // namespace mcpkeep::pool
