// A stored login that servers are using: caches its token, and refreshes it. A lock on disk lets
// one refresh serve every mcpkeep process. Loop thread only.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/alive.hpp"
#include "base/once.hpp"
#include "oauth/fetch.hpp"
#include "oauth/store.hpp"
#include "os/io/worker.hpp"

namespace mcpkeep::oauth {

class Account : Pinned {
 public:
  Account(io::Worker& worker, http::Client& client, const Remote& remote);

  // Whether `login` can be used as it is. If not, `update` makes it so.
  bool is_current() const;
  // Calls `done` later, from the loop. A refresh goes by `route`, if this call starts the work.
  void update(const Route& route, Once<> done);
  bool is_updating() const { return !waiting_.empty(); }

  const std::optional<Login>& login() const { return login_; }
  // Why the last update brought no new token, if something went wrong. It is `unauthorized` if only
  // a new login can help.
  const std::optional<Failure>& trouble() const { return trouble_; }

  // The server has refused a request that had this token, or none.
  void reject(const std::string& token);
  // Stores the server's challenge for the next login.
  void note(const Challenge& challenge);

 private:
  struct Loaded;

  void reload();
  void on_reloaded(Loaded found);
  void refresh();
  void on_refreshed(const Fetched& fetched);
  void save(Login login);
  void finish();

  io::Worker& worker_;
  http::Client& client_;
  Store store_;
  Route route_;
  std::optional<Login> login_;
  std::optional<Failure> trouble_;
  std::optional<std::string> rejected_;
  Time current_until_ = Time::min();
  Time no_refresh_until_ = Time::min();
  Time began_;
  std::vector<Once<>> waiting_;
  std::shared_ptr<Fd> lock_;  // shared with the worker's task that saves, which may outlive us
  std::optional<Fetch> fetch_;
  Timer reload_timer_;
  Alive alive_;
};

}  // namespace mcpkeep::oauth
