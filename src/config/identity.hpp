// What makes two entries the same server, so that they share a process or a catalog.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "config/config.hpp"
#include "config/variable_kinds.hpp"

namespace mcpkeep::config {

// Named values. A name is what the user would look for in the config or the environment, and is
// safe to show. A value may be secret.
using Identity = std::vector<std::pair<std::string, std::string>>;

enum class Sameness {
  process,
  catalog,  // a catalog is also shared between login sessions
};

inline IncidentalGlobs incidental_globs(const Server& server) {
  return server.incidental_env ? *server.incidental_env : IncidentalGlobs();
}

// The identity leaves out the server's build, name, policy and timeouts.
Identity identity_of(const Server& server, Sameness sameness);

// One text, which differs if the identities do.
std::string encode(const Identity& identity);

// The names of what differs, in order.
std::vector<std::string> differences(const Identity& a, const Identity& b);

}  // namespace mcpkeep::config
