// All entries, by process key. Names, policy and call timeouts are no part of the key: they belong
// to a view of the pool, and many views can share one process. Loop thread only.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "pool/entry.hpp"

namespace mcpkeep::pool {

class Pool : Pinned {
 public:
  Pool(const Context& context, Services services)
      : context_(context), services_(std::move(services)) {}

  // Starts nothing. The entry lives as long as the pool.
  Entry& entry_for(const config::Server& server);

  // Fails every call, now and later, and stops all servers in parallel.
  void close();

 private:
  // Command, arguments, directory, environment, stderr_file, protocol, and the sharing scope.
  using Key = std::tuple<std::string, std::vector<std::string>, std::string, Environment,
                         std::string, config::Protocol, std::uint64_t>;

  const Context& context_;
  Services services_;
  std::uint64_t private_scopes_ = 0;
  std::map<Key, Entry> entries_;
};

}  // namespace mcpkeep::pool
