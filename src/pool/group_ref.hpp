// A configured server's reference to its group. Many gateways can refer to one group. Loop thread
// only.
#pragma once

#include <string>

#include "base/context.hpp"
#include "config/config.hpp"

namespace mcpkeep::pool {

class GroupRef : Pinned {
 public:
  virtual const config::Server& config() const = 0;
  // The context of its gateway. If that is not the pool's own, its log gets the server's records
  // too.
  virtual const Context& context() const = 0;
  // Another reference has seen a newer build of the server, and no process of the old build is
  // left. This reference must leave the group before it returns.
  virtual void on_superseded(const std::string& build) = 0;

 protected:
  ~GroupRef() = default;
};

// What happens to a group's processes when its last reference is removed.
enum class ReleaseMode {
  linger,  // the client has gone and another may come, so they run until they are idle
  retire,  // the config no longer has the server, so they stop once their calls have ended
};

}  // namespace mcpkeep::pool
