#include "pool/pool.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "config/identity.hpp"

namespace mcpkeep::pool {
namespace {

std::string key_of(const config::Server& server) {
  config::Identity identity = identity_of(server, config::Sameness::process);
  if (server.share == config::Share::client) identity.emplace_back("name", server.name);
  return sha256(config::encode(identity));
}

}  // namespace

ServerGroup& Pool::group_of(const config::Server& server, ServerGroup* present) {
  const std::string key = key_of(server);
  if (present != nullptr && present->key() == key && present->server().build == server.build)
    return *present;
  ServerGroup* found = nullptr;
  for (auto [at, end] = groups_.equal_range(key); at != end; ++at) {
    at->second.on_build_seen(server.build);
    if (at->second.server().build == server.build) found = &at->second;
  }
  if (found != nullptr) return *found;
  return groups_
      .emplace(std::piecewise_construct, std::tuple(key),
               std::forward_as_tuple(*this, key, ++last_group_, server))
      ->second;
}

std::vector<ServerGroup*> Pool::groups() {
  std::vector<ServerGroup*> all;
  all.reserve(groups_.size());
  for (auto& [key, group] : groups_) all.push_back(&group);
  std::ranges::sort(all, {}, &ServerGroup::number);
  return all;
}

std::vector<int> Pool::pids() const {
  std::vector<int> all;
  for (const auto& [key, group] : groups_) {
    for (const Instance& instance : group.instances()) {
      if (const auto pid = instance.pid()) all.push_back(*pid);
    }
  }
  return all;
}

void Pool::close() {
  closed_ = {FailureKind::shutting_down, "was stopped: mcpkeep is shutting down"};
  for (auto& [key, group] : groups_) group.close();
}

void Pool::tell_log_followers(const ServerGroup& group, const LogEntry& entry) const {
  for (const auto& on_entry : followers_) on_entry(group, entry);
}

void Pool::remove(const ServerGroup& group) {
  auto at = groups_.lower_bound(group.key());
  while (&at->second != &group) ++at;
  groups_.erase(at);
}

}  // namespace mcpkeep::pool
