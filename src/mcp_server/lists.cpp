// The four lists. Each is given whole, in one page, unless a server's own pages are being passed
// on.
#include <algorithm>
#include <unordered_set>

#include "gateway/broker.hpp"
#include "mcp/translate.hpp"
#include "mcp_server/handlers.hpp"

namespace mcpkeep::mcp_server {
namespace {

using mcp::ListKind;
using Need = pool::Instance::Need;

// Whether a cached list of a server that asks for roots will do for a client whose roots may be
// others. It must be of the client's own folder, and name no files, as those come from roots.
bool is_of_own_project(const mcp::ItemList& cached, const gateway::Link& link) {
  return !link.traits.label.project.empty() &&
         link.traits.label.project == link.server().config().launch.directory &&
         std::ranges::none_of(cached.items,
                              [](const mcp::Item& item) { return item.name.starts_with("file:"); });
}

class ListHandler final : public ProxiedRequest {
 public:
  using ProxiedRequest::ProxiedRequest;

 private:
  void route(const Incoming& request) override {
    kind_ = *mcp::list_of_method(method());
    const Endpoint endpoint = peer().endpoint;
    // A modern client need not have asked for a greeting.
    if (peer().is_modern()) peer().start_attached_servers();
    if (endpoint.server != nullptr && kind_ != ListKind::tools) {
      return await({endpoint.server}, Need::catalog, request.params, [this](json::View params) {
        if (!refuse_if_failed()) list_or_forward(params);
      });
    }
    const json::View cursor = request.params["cursor"];
    if (cursor.has_value() && !cursor.equals(""))
      return refuse(RpcError{wire::invalid_params, "The cursor is none of ours."});
    if (endpoint.is_broker) {
      if (kind_ != ListKind::tools) return refuse(no_such_method());
      return reply(R"({"tools":[)" + gateway::broker_tool().definition.text() + "]}");
    }
    if (pool::Instance* const instance = endpoint.server != nullptr
                                             ? peer().caller.link(*endpoint.server).instance()
                                             : nullptr) {
      // Asked directly, it would give its present list, announced or not.
      const mcp::Greeting* const greeting = instance->greeting();
      if (greeting != nullptr && !greeting->capability("tools")["listChanged"].is_true())
        instance->relist_tools();
    }
    await(peer().servers_to_list(), kind_ == ListKind::tools ? Need::catalog : Need::all_lists, {},
          [this](json::View) {
            // Among many, one that is broken or slow hides no other's.
            const bool has_nothing = peer().endpoint.server != nullptr &&
                                     !peer().caller.link(*peer().endpoint.server).offer().catalog();
            if (!has_nothing || !refuse_if_failed()) list();
          });
  }

  // A running server is asked, since few announce that their resources have changed.
  void list_or_forward(json::View params) {
    gateway::Link& link = peer().caller.link(*peer().endpoint.server);
    if (link.assign() == nullptr) return refuse(link.server().unusable());
    const pool::Instance& instance = *link.instance();
    const bool is_running = instance.state() == pool::Instance::State::running;
    // What it lists may come from another client's roots.
    const bool may_look = link.has_called() || !link.traits.profile.abilities.roots;
    const bool depends_on_roots = link.server().group()->needs_roots(link) || link.traits.roots;
    if (instance.catalog() && !params["cursor"].has_value() && !(is_running && may_look)) {
      const auto& cached = instance.catalog()->others[kind_];
      if (cached && cached->is_whole && (!depends_on_roots || is_of_own_project(*cached, link)))
        return list();
      if (!instance.catalog()->greeting.declares(kind_)) return refuse(no_such_method());
    }
    gateway::Request request = request_with(params);
    request.only_looks = may_look && !link.has_called();
    forward(link.server(), request);
  }

  void list() {
    const bool is_one = peer().endpoint.server != nullptr;
    const mcp::Era era = peer().is_modern() ? mcp::Era::modern : mcp::Era::legacy;
    std::string result = fmt::format(R"({{"{}":[)", mcp::describe(kind_).member);
    const auto add = [&](const mcp::Item& item, std::string_view name) {
      if (result.back() != '[') result += ',';
      mcp::append_definition(result, item, name, era);
    };
    std::unordered_set<std::string_view> uris;
    pool::SharedCatalog only;
    for (gateway::Server* server : peer().servers()) {
      const gateway::VisibleCatalog& offer = peer().caller.link(*server).offer();
      if (is_one) only = offer.catalog();
      if (kind_ == ListKind::tools || kind_ == ListKind::prompts) {
        for (const gateway::VisibleTool& offered :
             kind_ == ListKind::tools ? offer.tools() : offer.prompts()) {
          add(*offered.item, is_one ? offered.item->name : offered.name);
        }
        continue;
      }
      // Of two servers with one URI, the first in the config has it.
      for (const mcp::Item& item : offer.items(kind_)) {
        if (uris.insert(item.name).second) add(item, item.name);
      }
    }
    peer().on_list_given(kind_);
    reply(result += "]}", only ? &only->greeting : nullptr);
  }

  ListKind kind_ = ListKind::tools;
};

}  // namespace

std::unique_ptr<RequestHandler> list_handler(std::shared_ptr<Peer> peer, Parking& parking) {
  return std::make_unique<ListHandler>(std::move(peer), parking);
}

}  // namespace mcpkeep::mcp_server
