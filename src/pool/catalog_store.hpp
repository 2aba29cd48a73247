// Where catalogs are kept between runs. A store that fails just holds nothing.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/clock.hpp"
#include "config/config.hpp"
#include "mcp/catalog.hpp"

namespace mcpkeep::pool {

// Never changed once made. Shared so that a listing or a write to disk can go on with the old one.
using SharedCatalog = std::shared_ptr<const mcp::Catalog>;

struct StoredCatalog {
  mcp::Catalog catalog;
  Duration age;
};

// Only a server's launch and protocol count: not its name, policy or timeouts.
class CatalogStore {
 public:
  using Loaded = std::function<void(std::optional<StoredCatalog>)>;

  // Calls `loaded` once, later, from the loop.
  virtual void load(const config::Server& server, Loaded loaded) = 0;
  virtual void save(const config::Server& server, SharedCatalog catalog) = 0;
  virtual void erase(const config::Server& server) = 0;

 protected:
  ~CatalogStore() = default;
};

}  // namespace mcpkeep::pool
