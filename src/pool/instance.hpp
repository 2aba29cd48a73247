// One process key's life: started on demand, stopped when idle, backed off when it fails. It owns
// the queue of callers, the running client and the catalog. It does no I/O. Loop thread only.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/alive.hpp"
#include "client/client.hpp"
#include "config/config.hpp"
#include "pool/backoff.hpp"
#include "pool/catalog_store.hpp"
#include "pool/client_router.hpp"
#include "pool/services.hpp"
#include "pool/waiter.hpp"

namespace mcpkeep::pool {

class ServerGroup;

inline constexpr Duration default_idle_timeout = std::chrono::minutes(15);

// How long a caller that has the old list at hand waits for the new one.
inline constexpr Duration refresh_wait{1000};

class Instance final : client::Client::Listener, Pinned {
 public:
  // It is `loading` its catalog from the cache, or `waiting` for room in the pool.
  enum class State { stopped, loading, waiting, starting, running, stopping };

  // The first four start nothing if the cache has what they want.
  enum class Need {
    cached,     // whatever the cache has, which may be nothing
    greeting,   // who the server is; if it seems broken, a running process must say so
    catalog,    // and its tools
    all_lists,  // and its prompts and resources
    process,    // running
    current,    // running, with every change of tools that it has announced so far listed
  };

  // It takes over the catalog of `alike`, if any.
  Instance(ServerGroup& group, const Profile& profile, const Instance* alike);

  // From now on it serves that guest's client alone, and starts with that client's own variables.
  void dedicate_to(const Binding& binding);

  // `done` may run before this returns. A call passes the size of its arguments.
  void await(Waiter& waiter, Need need, Waiter::Done done, std::size_t bytes = 0);
  bool meets(Need need) const;

  // Why one more call of this size cannot be taken, if it cannot.
  std::optional<Failure> refusal(std::size_t bytes) const;
  // While the state is `running`.
  client::Connection& connection();
  ClientRouter& router() { return router_; }
  const ClientRouter& router() const { return router_; }

  // Asks a running server for its tools again, since not all announce a change. False if its list
  // is of this very moment, or it is not running.
  bool relist_tools();
  // Drops the catalog, here and in the store, so that the next demand asks the server.
  void forget();

  // Starts it if it is not running, with nobody waiting.
  void warm();
  // A new conversation begins. A process that lists nothing is stopped, so that the conversation's
  // greeting tries a new one.
  void stop_if_empty();
  // Both fail its open calls. The first also ends a back-off, and starts it again.
  void restart();
  void halt();
  void end_backoff() { backoff_.reset(); }
  // Stops it if it is running and has had no call for that long.
  bool evict(Duration idle);
  // Why it is `waiting`, for one who has waited that long.
  Failure held_back(Duration waited) const;
  bool awaits_predecessor() const;
  void count_call() { ++calls_; }

  // What has been observed: nothing, until there has been demand.
  ServerGroup& group() const { return group_; }
  const Context& context() const;
  const Profile& profile() const { return profile_; }
  // 0, or the number of the one client that it is for.
  client::OwnerId scope() const { return scope_; }
  State state() const { return state_; }
  // As users see it: one that is stopped may be "backing_off".
  std::string_view state_name() const;
  const mcp::Greeting* greeting() const;
  const SharedCatalog& catalog() const { return catalog_; }
  const std::optional<Failure>& last_failure() const { return last_failure_; }
  bool last_start_failed() const { return last_start_failed_; }
  std::optional<int> pid() const;
  // How its latest process to end did so.
  const std::optional<ExitStatus>& last_exit() const { return last_exit_; }
  std::size_t clients() const { return router_.clients(); }
  std::uint64_t calls() const { return calls_; }
  std::uint64_t starts() const { return starts_; }
  std::size_t open_calls() const { return client_ ? client_->connection().open_calls() : 0; }
  std::size_t waiting_calls() const;
  // While it runs.
  Time last_used() const { return std::max(last_wanted_, client_->connection().last_used()); }

  Duration backoff() const { return backoff_.remaining(context().clock.now()); }
  // When the start under way was first asked for.
  Time wanted_since() const { return wanted_since_; }

 private:
  friend class ServerGroup;
  friend class ClientRouter;
  friend class Admission;
  friend class CallQueue;

  void on_greeted() override;
  void on_listed(std::optional<mcp::Catalog> catalog) override;
  void on_other_lists(mcp::OtherLists&& lists) override;
  bool on_request(const wire::Message& request) override;
  void on_notification(json::View method, json::View params) override;
  void on_failed(Failure& failure) override;
  void on_ended(const Failure& how) override;

  void advance();
  void on_loaded(Stored stored);
  void start();
  void stop(std::string_view why,
            const Failure& for_calls = {FailureKind::shutting_down, "was stopped"});
  void close();
  client::Opening opening() const;
  WaiterQueue& waiting_for(Need need) { return waiters_[static_cast<std::size_t>(need)]; }
  const WaiterQueue& waiting_for(Need need) const {
    return waiters_[static_cast<std::size_t>(need)];
  }
  void wake_waiters();
  void fail_waiters(Failure failure);
  void recall_waiters();
  void on_client_left();
  void on_terms_changed();
  void on_idle_timer();
  void revive();
  void pause_for_roots();
  bool wanted() const;
  bool busy() const;
  bool unwanted();
  bool is_kept() const;
  bool is_dispensable() const { return state_ == State::running && !busy() && !is_kept(); }
  bool is_coming() const {
    return state_ == State::starting || (state_ != State::running && wanted());
  }
  bool is_unused() const { return state_ == State::stopped && router_.empty() && !busy(); }

  // For the room.
  bool still_waits();
  void on_held_back();
  void on_measured(std::size_t bytes);

  // In entry_catalog.cpp.
  CatalogKey key() const;
  void adopt(mcp::Catalog catalog);
  void list_others();
  void give_up_on_others();
  void report(const mcp::ToolList& list) const;
  bool stale() const;
  bool seems_broken() const;
  void save_observed();

  ServerGroup& group_;
  Profile profile_;
  client::OwnerId scope_ = 0;
  std::optional<Launch> own_launch_;  // of the client that it is for
  State state_ = State::stopped;
  // By Need. In that of `current`, a ticket is the number of changes announced before it.
  std::array<WaiterQueue, 6> waiters_;
  bool wants_refresh_ = false;
  Time wanted_since_;
  Time last_wanted_;
  std::optional<Time> running_since_;
  Time ready_at_;  // for calls, once it runs
  Backoff backoff_;

  std::optional<Failure> last_failure_;
  bool last_start_failed_ = false;
  std::optional<ExitStatus> last_exit_;
  std::uint64_t calls_ = 0;
  std::uint64_t starts_ = 0;
  std::size_t memory_ = 0;  // measured only under a budget
  Time waiting_since_;
  bool wait_logged_ = false;
  bool exit_logged_ = false;
  bool store_asked_ = false;
  SharedCatalog catalog_;
  Time learned_;
  std::optional<mcp::Era> era_;  // to open with
  bool probe_is_fatal_ = false;
  bool lists_others_ = false;  // this process is to list its prompts and resources
  bool others_are_suspect_ = false;
  bool others_are_fatal_ = false;
  Timer idle_;
  Timer revival_;
  ClientRouter router_;
  std::optional<client::Client> client_;
  Alive alive_;
};

}  // namespace mcpkeep::pool
