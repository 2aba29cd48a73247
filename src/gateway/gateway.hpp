// One config's view of the pool: its server names, tool names and policy. Loop thread only.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.hpp"
#include "config/pins.hpp"
#include "gateway/caller.hpp"
#include "gateway/record.hpp"
#include "gateway/visible_catalog.hpp"
#include "pool/pool.hpp"

namespace mcpkeep::gateway {

class Gateway;

Failure not_configured(std::string_view server);

// One configured server. It keeps its address for as long as its gateway lives, whatever becomes of
// its entry in the config.
class Server final : pool::GroupRef {
 public:
  Server(Gateway& gateway, std::size_t index);
  ~Server();

  const config::Server& config() const override { return config_; }
  const std::string& name() const { return config_.name; }
  // Of its first appearance.
  std::size_t index() const { return index_; }
  // Null if it is disabled, broken or no longer in the config, which `unusable` then explains.
  pool::ServerGroup* group() const { return group_; }
  Failure unusable() const;
  // Of its tool calls. A reload keeps them.
  const Stats& stats() const { return stats_; }
  Stats& stats() { return stats_; }

  const VisibleCatalog& catalog_for(const pool::SharedCatalog& catalog);
  // The part of that which the key may call.
  const VisibleCatalog& catalog_for(const pool::SharedCatalog& catalog, const SharedKey& key);
  Failure unknown_tool(const VisibleCatalog& offer, std::string_view name, Spelling spelling) const;

  // As the gateway's plain caller sees it.
  Link& link() const { return link_; }
  pool::Instance* instance() const { return link_.assign(); }
  const std::vector<VisibleTool>& tools() const { return link_.offer().tools(); }
  const VisibleTool* find(std::string_view name, Spelling spelling) const {
    return link_.offer().tool(name, spelling);
  }
  Failure unknown_tool(std::string_view name, Spelling spelling) const {
    return unknown_tool(link_.offer(), name, spelling);
  }

 private:
  friend class Gateway;

  struct WholeCatalog : VisibleCatalog {
    using VisibleCatalog::VisibleCatalog;
    mutable std::map<SharedKey, VisibleCatalog> parts;
  };

  const Context& context() const override;
  void on_superseded(const std::string& build) override;
  // True if its family is another now.
  bool take(config::Server config);

  // In pins.cpp.
  void keep_pin(config::Server& next);
  std::set<std::string> withheld_by_pin(const mcp::Catalog& catalog);
  void record_first_sight(const config::Definitions& seen);
  Failure withheld_tool(std::string_view name) const;

  Gateway& gateway_;
  config::Server config_;
  std::size_t index_;
  std::size_t position_ = 0;  // in the config
  bool is_removed_ = false;
  Link& link_;
  pool::ServerGroup* group_ = nullptr;
  std::list<WholeCatalog> catalogs_;  // of the catalogs that the family has now
  Stats stats_;
  std::size_t last_withheld_ = 0;  // a digest of what was last reported
  Alive alive_;
};

class Gateway : Pinned {
 public:
  Gateway(const Context& context, pool::Pool& pool, std::vector<config::Server> servers);

  // Servers whose launch is the same keep their processes. The others' finish their open calls.
  void reconfigure(std::vector<config::Server> servers);

  const Context& context() const { return context_; }
  pool::Pool& pool() const { return pool_; }
  // In the config's order, disabled ones included.
  std::list<Server>& servers() { return servers_; }
  // All who are no MCP client and need no key, as one: they can do nothing for a server, and hear
  // nothing from it.
  Caller& plain_caller() { return plain_caller_; }

  // Neither starts anything. The failures are of the kind `unknown_tool`.
  Result<Server*, Failure> server_named(std::string_view name, const Caller& caller);
  Result<Server*, Failure> owner_of(std::string_view published_name, const Caller& caller);
  Result<Server*, Failure> server_named(std::string_view name) {
    return server_named(name, plain_caller_);
  }

  // If set, an MCP client is greeted only once this has called back: it may look for new builds.
  std::function<void(std::function<void()> then)> before_greeting;
  Traffic traffic;

 private:
  friend class Caller;
  friend class Server;

  struct Move {
    Server* server;
    pool::ServerGroup* from;
  };
  void complete(const std::vector<Move>& moves);

  const Context& context_;
  pool::Pool& pool_;
  mcp::Names names_;
  std::list<Server> servers_;
  std::list<Server> removed_;
  std::vector<Server*> by_position_;
  Caller* newest_caller_ = nullptr;  // the head of a list that runs through them
  Caller plain_caller_{*this};
};

}  // namespace mcpkeep::gateway
