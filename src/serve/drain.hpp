// The time between SIGTERM and the stop, in which a load balancer notices and open calls finish.
// Loop thread only.
#pragma once

#include "base/once.hpp"
#include "gateway/gateway.hpp"
#include "http/server/server.hpp"

namespace mcpkeep::serve {

class Drain : Pinned {
 public:
  // Begins at once. `done` is called from the loop, when nothing is owed or `limit` has
  // passed.
  Drain(gateway::Gateway& gateway, http::Server& server, Duration limit, Once<> done);

  Time began() const { return began_; }

 private:
  void review();
  void finish();

  const Context& context_;
  const gateway::Traffic& traffic_;
  http::Server& server_;
  Duration limit_;
  Once<> done_;
  Time began_;
  Timer review_;
  Timer deadline_;
};

}  // namespace mcpkeep::serve
