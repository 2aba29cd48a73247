// One config's view of the pool: its server names, tool names and policy. Loop thread only.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "config/config.hpp"
#include "mcp/names.hpp"
#include "pool/pool.hpp"

namespace mcpkeep::gateway {

// A tool that policy permits.
struct Offered {
  std::string name;  // as published: `<server>_<tool>`
  const mcp::Tool* tool;
};

// A tool has two names: its server's, and the one that we publish.
enum class Spelling { own, published };

// One configured server.
class Server : Pinned {
 public:
  Server(config::Server config, const mcp::Names& names, std::size_t index, pool::Pool& pool);

  const config::Server& config() const { return config_; }
  const std::string& name() const { return config_.name; }
  // Null if it is disabled or its entry is broken, which `unusable` then explains.
  pool::Entry* entry() const { return entry_; }
  Failure unusable() const;

  // From the catalog that the pool has now, if any. Valid until the loop's next event.
  const std::vector<Offered>& tools();
  const Offered* find(std::string_view name, Spelling spelling);
  Failure unknown_tool(std::string_view name, Spelling spelling);

 private:
  void follow_catalog();

  config::Server config_;
  const mcp::Names& names_;
  std::size_t index_;
  pool::Entry* entry_ = nullptr;
  pool::SharedCatalog catalog_;  // which the three below point into
  std::vector<Offered> tools_;
  std::unordered_map<std::string_view, const Offered*> by_own_name_;
  std::unordered_map<std::string_view, const Offered*> by_published_name_;
};

class Gateway : Pinned {
 public:
  Gateway(const Context& context, pool::Pool& pool, std::vector<config::Server> servers);

  const Context& context() const { return context_; }
  // In the config's order, disabled ones included.
  std::deque<Server>& servers() { return servers_; }

  // Neither starts anything. The failures are of the kind `unknown_tool`.
  Result<Server*, Failure> server_named(std::string_view name);
  Result<Server*, Failure> owner_of(std::string_view published_name);

 private:
  const Context& context_;
  mcp::Names names_;
  std::deque<Server> servers_;
};

}  // namespace mcpkeep::gateway
