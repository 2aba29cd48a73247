// One process key's life: started on demand, stopped when idle, backed off when it fails. It owns
// the queue of callers, the running client and the catalog. It does no I/O. Loop thread only.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/alive.hpp"
#include "client/client.hpp"
#include "config/config.hpp"
#include "pool/backoff.hpp"
#include "pool/catalog_store.hpp"
#include "pool/demand.hpp"

namespace mcpkeep::pool {

class Entry;

enum class CatalogEvent { learned, changed, forgotten };

// What entries are given. It outlives them.
struct Services {
  // Starts a server. The context and the listener outlive the transport.
  std::function<std::unique_ptr<client::Transport>(const config::Server&, const Context&,
                                                   client::Transport::Listener&)>
      dial;
  CatalogStore& store;
  std::function<void(const Entry&, CatalogEvent)> observer;
};

class Entry final : client::Client::Listener, Pinned {
 public:
  enum class State { stopped, loading, starting, running, stopping };

  enum class Need {
    catalog,  // any will do, so a cached one starts nothing
    process,  // running
    current,  // running, with every change of tools that it has announced so far listed
  };

  Entry(const Context& context, const Services& services, config::Server server);

  // Another configured name for the same process. The more patient of each setting holds.
  void share_with(const config::Server& server);

  // `done` may run before this returns. A call passes the size of its arguments.
  void await(Demand& demand, Need need, Demand::Done done, std::size_t bytes = 0);
  bool meets(Need need) const;

  // Why one more call of this size cannot be taken, if it cannot.
  std::optional<Failure> refusal(std::size_t bytes) const;
  // While the state is `running`.
  client::Connection& connection() { return client_->connection(); }

  // Drops the catalog, here and in the store, so that the next demand asks the server.
  void forget();
  // Fails all calls and demands, now and later, and stops the server.
  void close(const Failure& failure);

  // What has been observed: nothing, until there has been demand.
  const Context& context() const { return context_; }
  State state() const { return state_; }
  const SharedCatalog& catalog() const { return catalog_; }
  const std::optional<Failure>& last_failure() const { return last_failure_; }
  std::optional<int> pid() const;
  std::uint64_t starts() const { return starts_; }
  Duration backoff() const { return backoff_.remaining(context_.clock.now()); }
  // When the start under way was first asked for.
  Time wanted_since() const { return wanted_since_; }

 private:
  void on_listed(std::optional<mcp::Catalog> catalog) override;
  void on_failed(Failure& failure) override;
  void on_ended(const Failure& how) override;

  void advance();
  void on_loaded(std::optional<StoredCatalog> stored);
  void start();
  client::Opening opening() const;
  void adopt(mcp::Catalog catalog, Time learned);
  void meet_demands();
  void fail_demands(Failure failure);
  void on_idle_timer();
  bool wanted() const;
  bool stale() const;
  Duration idle_timeout() const;

  Context context_;
  const Services& services_;
  config::Server server_;
  State state_ = State::stopped;
  DemandQueue for_catalog_;
  DemandQueue for_process_;
  DemandQueue for_current_;  // a ticket is the number of changes announced before it
  bool wants_refresh_ = false;
  Time wanted_since_;
  Time last_demand_;
  std::optional<Time> running_since_;
  Backoff backoff_;
  std::uint64_t starts_ = 0;
  std::optional<Failure> last_failure_;
  std::optional<Failure> closed_;
  bool store_asked_ = false;
  SharedCatalog catalog_;
  Time learned_;
  std::optional<mcp::Era> era_;  // to open with
  bool probe_is_fatal_ = false;
  Timer idle_;
  std::optional<client::Client> client_;
  Alive alive_;
};

}  // namespace mcpkeep::pool
