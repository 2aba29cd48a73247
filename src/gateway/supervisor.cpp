#include "gateway/supervisor.hpp"

#include <algorithm>

namespace mcpkeep::gateway {

std::set<std::string> Supervisor::server_names() const {
  std::set<std::string> names;
  for (const pool::ServerGroup* group : pool_.groups()) names.insert(group->server().name);
  return names;
}

bool Supervisor::is_any_stopping() const {
  return std::ranges::any_of(pool_.groups(), [](const pool::ServerGroup* group) {
    return std::ranges::count(group->instances(), pool::Instance::State::stopping,
                              &pool::Instance::state) > 0;
  });
}

std::vector<pool::ServerGroup*> Supervisor::groups_named(std::string_view name) const {
  std::vector<pool::ServerGroup*> named = pool_.groups();
  std::erase_if(named, [&](const pool::ServerGroup* group) { return !group->is_named(name); });
  return named;
}

}  // namespace mcpkeep::gateway
