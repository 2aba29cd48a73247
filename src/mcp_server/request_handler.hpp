// One request of an MCP client, from its arrival to its one reply. Loop thread only.
#pragma once

#include <list>
#include <memory>
#include <string>

#include "mcp_server/incoming.hpp"
#include "mcp_server/peer.hpp"
#include "mcp_server/responder.hpp"

namespace mcpkeep::mcp_server {

class RequestHandler;
using RequestHandlers = std::list<std::unique_ptr<RequestHandler>>;

class RequestHandler : Pinned {
 public:
  // Shared, as a job that waits for a modern client's answer outlives the session that began it.
  explicit RequestHandler(std::shared_ptr<Peer> peer) : peer_(std::move(peer)) {}
  virtual ~RequestHandler() = default;

  // Puts a new job in `handlers`, which owns it from then on, and starts it. Each of the members
  // below that ends a job destroys it, and it may end before this returns.
  static void run(std::unique_ptr<RequestHandler> handler, RequestHandlers& handlers,
                  const Incoming& request, std::unique_ptr<Responder> responder);

  // Ends it without a reply.
  void cancel() { finish({}, std::nullopt); }
  // Ends it if it has no end of its own.
  virtual void wind_down() {}

  json::View id() const { return id_.view(); }
  // Null while the client is away.
  Responder* responder() const { return responder_.get(); }

 protected:
  virtual void start(const Incoming& request) = 0;

  Peer& peer() const { return *peer_; }
  const Context& context() const { return peer_->gateway.context(); }
  std::string_view method() const { return method_; }

  // A result of our own, in the legacy era's form. `server` is who it speaks for, if not for us.
  void reply(std::string_view result, const mcp::Greeting* server = nullptr);
  void refuse(const RpcError& error);
  void refuse(const Failure& failure);
  // Up to and including `"result":`.
  std::string reply_head() const;
  virtual void finish(std::string reply, std::optional<std::int64_t> error_code);

  // For a job that goes on with another request of its client's.
  std::unique_ptr<Responder> move_to(RequestHandlers& handlers, json::View id,
                                     std::unique_ptr<Responder> responder);

 private:
  std::shared_ptr<Peer> peer_;
  RequestHandlers* home_ = nullptr;
  RequestHandlers::iterator place_;
  json::Text id_;
  std::string method_;
  std::unique_ptr<Responder> responder_;
};

// Who we are, where we speak for many servers.
const mcp::Greeting& own_greeting();

}  // namespace mcpkeep::mcp_server
