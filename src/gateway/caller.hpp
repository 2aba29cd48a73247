// A client of the gateway, and its link to each server that it has dealt with. Loop thread only.
#pragma once

#include <list>
#include <map>
#include <string>

#include "gateway/offer.hpp"
#include "pool/family.hpp"

namespace mcpkeep::gateway {

class Caller;
class Server;

class Link final : public pool::Guest {
 public:
  Link(Caller& caller, Server& server);

  Caller& caller() const { return caller_; }
  Server& server() const { return server_; }

  // Where it belongs now. Null if the server is disabled or its entry is broken.
  pool::Entry* seat(pool::Family::Purpose purpose = pool::Family::Purpose::catalog);
  // From the catalog that the pool has now, if any. Valid until the loop's next event.
  const Offer& offer();

  // The channels of its open calls, oldest first. They get what the server says during them.
  std::list<pool::Channel*> calls;

 private:
  bool notify(std::string_view method, json::View params) override;
  std::unique_ptr<pool::Asking> ask(std::string_view method, json::View params,
                                    pool::Answered answered) override;
  void on_catalog() override;

  Caller& caller_;
  Server& server_;
};

class Caller : Pinned {
 public:
  // Gets what belongs to no open call.
  class Listener : public pool::Channel {
   public:
    // What some server offers may have changed. It must not use the gateway from inside this call.
    virtual void on_offer_changed() = 0;

   protected:
    ~Listener() = default;
  };

  Link& link(Server& server);
  // In the config's order.
  std::map<std::size_t, Link>& links() { return links_; }

  void on_roots_changed();
  void on_log_level_changed();

  pool::Visitor visitor;
  // For modern servers: the client's own capabilities and identity, as JSON.
  std::string capabilities{"{}"};
  std::string info;
  Listener* listener = nullptr;

 private:
  std::map<std::size_t, Link> links_;
};

}  // namespace mcpkeep::gateway
