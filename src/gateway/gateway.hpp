// One config's view of the pool: its server names, tool names and policy. Loop thread only.
#pragma once

#include <deque>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.hpp"
#include "gateway/caller.hpp"
#include "gateway/offer.hpp"
#include "pool/pool.hpp"

namespace mcpkeep::gateway {

class Gateway;

// One configured server.
class Server : Pinned {
 public:
  Server(Gateway& gateway, config::Server config, std::size_t index, pool::Pool& pool);

  const config::Server& config() const { return config_; }
  const std::string& name() const { return config_.name; }
  std::size_t index() const { return index_; }
  // Null if it is disabled or its entry is broken, which `unusable` then explains.
  pool::Family* family() const { return family_; }
  Failure unusable() const;

  const Offer& offer_of(const pool::SharedCatalog& catalog);
  Failure unknown_tool(const Offer& offer, std::string_view name, Spelling spelling) const;

  // As the gateway's plain caller sees it.
  Link& link() const { return link_; }
  pool::Entry* entry() const { return link_.seat(); }
  const std::vector<Offered>& tools() const { return link_.offer().tools(); }
  const Offered* find(std::string_view name, Spelling spelling) const {
    return link_.offer().tool(name, spelling);
  }
  Failure unknown_tool(std::string_view name, Spelling spelling) const {
    return unknown_tool(link_.offer(), name, spelling);
  }

 private:
  Gateway& gateway_;
  config::Server config_;
  std::size_t index_;
  Link& link_;
  pool::Family* family_ = nullptr;
  std::list<Offer> offers_;  // of the catalogs that the family has now
};

class Gateway : Pinned {
 public:
  Gateway(const Context& context, pool::Pool& pool, std::vector<config::Server> servers);

  const Context& context() const { return context_; }
  // In the config's order, disabled ones included.
  std::deque<Server>& servers() { return servers_; }
  // All who are no MCP client, as one: they can do nothing for a server, and hear nothing from it.
  Caller& plain_caller() { return plain_caller_; }

  // Neither starts anything. The failures are of the kind `unknown_tool`.
  Result<Server*, Failure> server_named(std::string_view name);
  Result<Server*, Failure> owner_of(std::string_view published_name);

 private:
  friend class Server;

  const Context& context_;
  mcp::Names names_;
  std::deque<Server> servers_;
  Caller plain_caller_;
};

}  // namespace mcpkeep::gateway
