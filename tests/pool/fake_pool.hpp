// A real pool over scripted transports and a store in memory.
#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "client/fake_transport.hpp"
#include "pool/pool.hpp"

namespace mcpkeep::fake {

// Catalogs age by the given clock, and outlive the pools that use the store.
class Store final : public pool::CatalogStore {
 public:
  explicit Store(Clock& clock) : clock_(clock), loading_(clock, [this] { answer(); }) {}

  void load(const pool::CatalogKey& key, Loaded loaded) override {
    loads_.emplace_back(key, std::move(loaded));
    loading_.soon();
  }
  void save(const pool::CatalogKey& key, mcp::SharedCatalog catalog) override {
    saved_[name_of(key)] = {std::move(catalog), clock_.now()};
  }
  void save_observed(const pool::CatalogKey& key, pool::ObservedBehavior observed) override {
    observed_[key.server] = std::move(observed);
  }
  void erase(const pool::CatalogKey& key) override { saved_.erase(name_of(key)); }

  std::size_t size() const { return saved_.size(); }

 private:
  static std::string name_of(const pool::CatalogKey& key) { return key.server + '\n' + key.client; }

  void answer() {
    for (const auto& [key, loaded] : std::exchange(loads_, {})) {
      pool::Stored stored{std::nullopt, observed_[key.server]};
      if (const auto found = saved_.find(name_of(key)); found != saved_.end()) {
        const auto& [catalog, when] = found->second;
        stored.catalog = {*catalog, std::chrono::floor<Duration>(clock_.now() - when)};
      }
      loaded(std::move(stored));
    }
  }

  Clock& clock_;
  Timer loading_;
  std::vector<std::pair<pool::CatalogKey, Loaded>> loads_;
  std::map<std::string, pool::ObservedBehavior> observed_;
  std::map<std::string, std::pair<mcp::SharedCatalog, Time>> saved_;
};

inline config::Server server_named(const std::string& name) {
  config::Server server{.name = name};
  server.launch.command = name;
  return server;
}

inline config::Server modern_server(const std::string& name = "s") {
  config::Server server = server_named(name);
  server.protocol = config::Protocol::modern;
  return server;
}

inline config::Server legacy_server(const std::string& name = "s") {
  config::Server server = server_named(name);
  server.protocol = config::Protocol::legacy;
  return server;
}

struct PoolWorld : World {
  explicit PoolWorld(const Limits& chosen = {}) : World(chosen) { new_pool(); }

  // As a later run of the program has: only the store is kept.
  void new_pool() {
    pool.emplace(
        context,
        pool::Services{
            [this](const config::Server&, const Context&, client::Transport::Listener& listener) {
              return spawn(listener);
            },
            store,
            [this](const pool::Instance&, pool::CatalogEvent event) { observed.push_back(event); },
            nullptr, [](const auto&...) {}});
  }

  void settle() { clock.advance(Duration::zero()); }

  // Plays the newest process through its start, as a modern server with these tools.
  Process& come_up(
      std::string_view tools = R"([{"name":"echo","inputSchema":{"type":"object"}}])") {
    settle();
    Process& process = last();
    process.reply("server/discover", discovery);
    process.reply("tools/list", fmt::format(R"({{"tools":{}}})", tools));
    settle();
    return process;
  }

  Store store{clock};
  std::vector<pool::CatalogEvent> observed;
  std::optional<pool::Pool> pool;
};

}  // namespace mcpkeep::fake
