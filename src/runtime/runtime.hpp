// Puts the parts together: a loop, a worker, the keepers, the cache and the pool. Whatever uses
// them, a gateway or an HTTP server, is made after the host and destroyed before it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "os/io/file_watch.hpp"
#include "os/io/loop.hpp"
#include "os/io/spare_memory.hpp"
#include "os/process/process.hpp"
#include "pool/pool.hpp"
#include "runtime/disk_store.hpp"
#include "transport/remotes.hpp"

namespace mcpkeep::runtime {

struct RuntimeOptions {
  Limits limits;
  Log log;
  std::string cache_folder;      // empty for no cache
  std::uint64_t open_files = 0;  // the servers' soft limit, if we have raised our own
  bool is_the_program = false;   // so the allocator is ours to trim
};

class Runtime : Pinned {
 public:
  explicit Runtime(RuntimeOptions options);

  io::Loop& loop() { return loop_; }
  io::Worker& worker() { return worker_; }
  io::FileEvents& file_events() { return file_events_; }
  const Context& context() const { return context_; }
  pool::Pool& pool() { return pool_; }

  // Those who read a limit when they need it see the new one.
  void set_limits(const Limits& limits);
  // Calls `done` once, later, from the loop.
  void measure(std::vector<int> pids, std::function<void(const pool::Sizes&)> done);

  // Starts a server outside the pool. `context` and `listener` must outlive the transport.
  std::unique_ptr<client::Transport> dial(const config::Server& server, const Context& context,
                                          client::Transport::Listener& listener);

  // Fails the pool's calls and stops its servers. Calls `done` from the loop once no process of any
  // server is left, those from `dial` included, and remote sessions have been ended.
  void close(std::function<void()> done);

 private:
  Limits limits_;
  io::Loop loop_;
  io::FileEvents file_events_{loop_};
  Budget budget_;
  std::optional<io::SpareMemory> spare_memory_;
  Context context_;
  io::Worker worker_;
  process::Keepers keepers_;
  transport::Remotes remotes_;
  DiskStore store_;
  pool::Pool pool_;
};

}  // namespace mcpkeep::runtime
