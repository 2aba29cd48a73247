// The transport to a server that is a process of ours: one message per line on its stdin and
// stdout.
#pragma once

#include "base/context.hpp"
#include "base/launch.hpp"
#include "client/transport.hpp"
#include "os/io/loop.hpp"
#include "os/io/worker.hpp"
#include "os/process/process.hpp"

namespace mcpkeep::transport {

// What all stdio transports share. It outlives them.
struct System {
  io::Loop& loop;
  io::Worker& worker;
  process::Keepers& keepers;
};

// `context` and `listener` must outlive the transport.
std::unique_ptr<client::Transport> open_stdio(const System& system, const Context& context,
                                              const Launch& launch, Duration stop_grace,
                                              client::Transport::Listener& listener);

}  // namespace mcpkeep::transport
