#include "gateway/resources.hpp"

#include <algorithm>

#include "gateway/catalog_wait.hpp"
#include "mcp/uri.hpp"

namespace mcpkeep::gateway {

Server* lister_of(Gateway& gateway, Caller& caller, std::string_view uri) {
  Server* by_template = nullptr;
  for (Server* server : enabled_servers(gateway, caller)) {
    const VisibleCatalog& offer = caller.link(*server).offer();
    for (const mcp::ListKind kind : {mcp::ListKind::resources, mcp::ListKind::templates}) {
      if (std::ranges::count(offer.items(kind), uri, &mcp::Item::name) > 0) return server;
    }
    const auto fits = [&](const mcp::Item& item) { return mcp::could_expand_to(item.name, uri); };
    if (by_template == nullptr && std::ranges::any_of(offer.items(mcp::ListKind::templates), fits))
      by_template = server;
  }
  return by_template;
}

std::vector<Server*> resource_owners(Gateway& gateway, Caller& caller, std::string_view uri) {
  if (Server* const lister = lister_of(gateway, caller, uri)) return {lister};
  std::vector<Server*> with_resources;
  std::vector<Server*> running;
  for (Server* server : enabled_servers(gateway, caller)) {
    Link& link = caller.link(*server);
    const pool::SharedCatalog& catalog = link.offer().catalog();
    if (!catalog || !catalog->greeting.declares(mcp::ListKind::resources)) continue;
    with_resources.push_back(server);
    if (link.instance()->state() != pool::Instance::State::running) continue;
    running.insert(link.has_called() ? running.begin() : running.end(), server);
  }
  return with_resources.size() == 1 ? with_resources : running;
}

}  // namespace mcpkeep::gateway
