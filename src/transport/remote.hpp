// The transport to a server that is reached over HTTP, in any of the protocol's three ways.
#pragma once

#include "base/context.hpp"
#include "base/remote.hpp"
#include "client/transport.hpp"
#include "transport/remotes.hpp"

namespace mcpkeep::transport {

// `remotes`, `context` and `listener` must outlive the transport.
std::unique_ptr<client::Transport> open_remote(Remotes& remotes, const Context& context,
                                               const Remote& remote,
                                               client::Transport::Listener& listener);

}  // namespace mcpkeep::transport
