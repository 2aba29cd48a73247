// All families, by launch. Names, policy and call timeouts are no part of the key: they belong to a
// view of the pool, and many views can share one process. Loop thread only.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "pool/family.hpp"

namespace mcpkeep::pool {

class Pool : Pinned {
 public:
  Pool(const Context& context, Services services)
      : context_(context), services_(std::move(services)) {}

  // Starts nothing. The family lives as long as the pool.
  Family& family_of(const config::Server& server);

  // Fails every call, now and later, and stops all servers in parallel.
  void close();

 private:
  // Command, arguments, directory, environment, stderr_file, protocol, and the sharing scope.
  using Key = std::tuple<std::string, std::vector<std::string>, std::string, Environment,
                         std::string, config::Protocol, std::uint64_t>;

  const Context& context_;
  Services services_;
  std::uint64_t private_scopes_ = 0;
  std::map<Key, Family> families_;
};

}  // namespace mcpkeep::pool
