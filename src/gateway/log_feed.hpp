// The journals of the servers of one name, or of all, as JSON records: those that are kept, and
// then those that come. Loop thread only.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pool/pool.hpp"

namespace mcpkeep::gateway {

class LogFeed : Pinned {
 public:
  // `server` is empty for all. `send` must only write.
  LogFeed(pool::Pool& pool, std::string server, std::function<void(std::string record)> send)
      : pool_(pool), server_(std::move(server)), send_(std::move(send)) {}

  // Oldest first. Returns how many journals there were.
  std::size_t replay();
  // While `unsent` says that the reader is far behind, records are left out, and one says so.
  void follow(std::function<std::size_t()> unsent);

 private:
  bool is_meant(const pool::ServerGroup& group) const;
  void send(const pool::ServerGroup& group, const pool::LogEntry& note);

  pool::Pool& pool_;
  std::string server_;
  std::function<void(std::string)> send_;
  bool was_behind_ = false;
  std::optional<pool::Pool::Follower> follower_;
};

}  // namespace mcpkeep::gateway
