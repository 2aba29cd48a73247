// Accepts the connections that come to a listening socket. Loop thread only.
#pragma once

#include <functional>

#include "os/io/watch.hpp"

namespace mcpkeep::io {

class Listener : Pinned {
 public:
  // Gets a non-blocking socket, and must not destroy the listener.
  using OnConnection = std::function<void(Fd socket)>;

  // While the process is out of descriptors, clients wait in the system's queue. If there is an
  // `on_overflow`, it gets them instead, one at a time on a descriptor kept for that, and must
  // close each before it returns.
  Listener(Loop& loop, Fd socket, OnConnection on_connection, OnConnection on_overflow = {});

  // A connection that is already waiting, if there is one.
  Fd accept_now();

 private:
  void accept_some();
  bool accept_overflow();
  void reserve_spare();

  OnConnection on_connection_;
  OnConnection on_overflow_;
  Fd spare_;
  Watch watch_;
  Timer retry_;
};

}  // namespace mcpkeep::io
