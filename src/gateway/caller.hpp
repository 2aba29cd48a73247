// A client of the gateway, and its link to each server that it has dealt with. Loop thread only.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gateway/key.hpp"
#include "gateway/visible_catalog.hpp"
#include "pool/server_group.hpp"

namespace mcpkeep::gateway {

class Caller;
class Gateway;
class Server;

class Link final : public pool::Binding {
 public:
  Link(Caller& caller, Server& server);

  Caller& caller() const { return caller_; }
  Server& server() const { return server_; }

  // Where it belongs now. Null if the server is disabled, broken, or not for this caller.
  pool::Instance* assign(pool::ServerGroup::Purpose purpose = pool::ServerGroup::Purpose::catalog);
  // What this caller may have of the catalog that the pool has now, if any. Valid until the loop's
  // next event.
  const VisibleCatalog& offer();
  bool is_allowed() const { return is_allowed_; }
  // Why it has no seat.
  Failure unusable() const;
  // Why the server is known not to work: its entry is broken, or its last start has failed. It
  // starts nothing.
  std::optional<Failure> known_failure() const;

  // The channels of its open calls, oldest first. They get what the server says during them.
  std::list<pool::Channel*> calls;

 private:
  bool notify(std::string_view method, json::View params) override;
  std::unique_ptr<pool::Asking> ask(std::string_view method, json::View params,
                                    pool::Answered answered) override;
  void on_catalog() override;
  const config::Server& config() const override;

  Caller& caller_;
  Server& server_;
  bool is_allowed_;
};

class Caller : Pinned {
 public:
  // Gets what belongs to no open call.
  class Listener : public pool::Channel {
   public:
    // What some server offers may have changed. It must not use the gateway from inside this call.
    virtual void on_tools_changed() = 0;
    // The config has been read again, and these servers have come, gone or become others. It may
    // seat its links, but must not finish a call.
    virtual void on_reconfigured(const std::vector<Server*>& moved) = 0;

   protected:
    ~Listener() = default;
  };

  explicit Caller(Gateway& gateway, SharedKey key = nullptr);
  ~Caller();

  // Without a key, a caller may do everything.
  const SharedKey& key() const { return key_; }
  const std::string& key_name() const;  // empty without a key
  bool is_admin() const { return !key_ || key_->is_admin; }
  // A server that it may not use must look to it as if it were not in the config.
  bool may_use(const Server& server) const;
  // The failure without what only an admin may see.
  Failure fit_to_see(Failure failure) const;

  Gateway& gateway() const { return gateway_; }
  Link& link(Server& server);
  // By the servers' indexes.
  std::map<std::size_t, Link>& links() { return links_; }

  void on_roots_changed();
  void on_log_level_changed();

  pool::ClientTraits traits;
  // For modern servers: the client's own capabilities and identity, as JSON.
  std::string capabilities{"{}"};
  std::string info;
  Listener* listener = nullptr;

 private:
  friend class Gateway;
  friend class Server;

  Link& find_or_add(Server& server);
  void on_reconfigured(std::vector<Server*> moved);

  Gateway& gateway_;
  SharedKey key_;
  Caller* older_;
  Caller* newer_ = nullptr;
  std::map<std::size_t, Link> links_;
};

}  // namespace mcpkeep::gateway
