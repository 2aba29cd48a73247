// One configured server's hold on its family. Many views can hold one. Loop thread only.
#pragma once

#include <list>
#include <string>

#include "base/context.hpp"
#include "config/config.hpp"

namespace mcpkeep::pool {

class GroupRef : Pinned {
 public:
  virtual const config::Server& config() const = 0;
  // Its view's. If that is not the pool's, its log too hears what becomes of the server.
  virtual const Context& context() const = 0;
  // Another holder has seen a newer build, and no process of this one is left. It must move on.
  virtual void on_superseded(const std::string& build) = 0;

 protected:
  ~GroupRef() = default;

 private:
  friend class ServerGroup;

  std::list<GroupRef*>::iterator place_;
};

// What is to become of the processes if that was the last holder.
enum class ReleaseMode {
  linger,  // its client has gone, and another may come: they stay until they are idle
  retire,  // the config no longer has them: they stop once their calls have ended
};

}  // namespace mcpkeep::pool
