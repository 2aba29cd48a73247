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

Family& Pool::family_of(const config::Server& server, Family* present) {
  const std::string key = key_of(server);
  if (present != nullptr && present->key_ == key && present->server().build == server.build)
    return *present;
  Family* found = nullptr;
  for (auto [at, end] = families_.equal_range(key); at != end; ++at) {
    at->second.on_build_seen(server.build);
    if (at->second.server().build == server.build) found = &at->second;
  }
  if (found != nullptr) return *found;
  return families_
      .emplace(std::piecewise_construct, std::tuple(key), std::forward_as_tuple(*this, key, server))
      ->second;
}

std::vector<Family*> Pool::families() {
  std::vector<Family*> all;
  all.reserve(families_.size());
  for (auto& [key, family] : families_) all.push_back(&family);
  std::ranges::sort(all, {}, &Family::number_);
  return all;
}

std::vector<Family*> Pool::families_named(std::string_view name) {
  std::vector<Family*> named = families();
  std::erase_if(named, [&](const Family* family) { return !family->is_named(name); });
  return named;
}

std::vector<int> Pool::pids() const {
  std::vector<int> all;
  for (const auto& [key, family] : families_) {
    for (const Entry& entry : family.entries()) {
      if (const auto pid = entry.pid()) all.push_back(*pid);
    }
  }
  return all;
}

void Pool::close() {
  closed_ = {FailureKind::shutting_down, "was stopped: mcpkeep is shutting down"};
  for (auto& [key, family] : families_) family.close();
}

void Pool::remove(const Family& family) {
  auto at = families_.lower_bound(family.key_);
  while (&at->second != &family) ++at;
  families_.erase(at);
}

}  // namespace mcpkeep::pool
