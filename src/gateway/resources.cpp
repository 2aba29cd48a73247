#include "gateway/resources.hpp"

#include <algorithm>

#include "gateway/catalog_wait.hpp"
#include "mcp/uri.hpp"

namespace mcpkeep::gateway {

Server* lister_of(Gateway& gateway, Caller& caller, std::string_view uri) {
  Server* by_template = nullptr;
  for (Server* server : enabled_servers(gateway, caller)) {
    const VisibleCatalog& visible = caller.binding(*server).visible_catalog();
    for (const mcp::ListKind kind : {mcp::ListKind::resources, mcp::ListKind::templates}) {
      if (std::ranges::count(visible.items(kind), uri, &mcp::Item::name) > 0) return server;
    }
    const auto fits = [&](const mcp::Item& item) { return mcp::could_expand_to(item.name, uri); };
    if (by_template == nullptr &&
        std::ranges::any_of(visible.items(mcp::ListKind::templates), fits))
      by_template = server;
  }
  return by_template;
}

std::vector<Server*> resource_owners(Gateway& gateway, Caller& caller, std::string_view uri) {
  if (Server* const lister = lister_of(gateway, caller, uri)) return {lister};
  std::vector<Server*> with_resources;
  std::vector<Server*> running;
  for (Server* server : enabled_servers(gateway, caller)) {
    Binding& binding = caller.binding(*server);
    const mcp::SharedCatalog& catalog = binding.visible_catalog().catalog();
    if (!catalog || !catalog->greeting.declares(mcp::ListKind::resources)) continue;
    with_resources.push_back(server);
    if (!binding.is_running()) continue;
    running.insert(binding.has_called() ? running.begin() : running.end(), server);
  }
  return with_resources.size() == 1 ? with_resources : running;
}

}  // namespace mcpkeep::gateway
