// The four lists. Each is given whole, in one page, unless a server's own pages are being passed
// on.
#include <algorithm>
#include <unordered_set>

#include "gateway/broker.hpp"
#include "mcp/translate.hpp"
#include "mcp_server/handlers.hpp"

namespace mcpkeep::mcp_server {
namespace {

using gateway::Need;
using mcp::ListKind;

// Whether the cached list of a server that asks for roots will do for a client whose roots may be
// others. The list must name no files, since those come from roots. And it must be of the client's
// own folder, unless the server is shared as one that does not depend on its folder.
bool is_independent_of_roots(const mcp::ItemList& cached, const gateway::Binding& binding) {
  const config::Server& server = binding.server().config();
  const std::string& project = binding.traits.label.project;
  const bool is_for_project = server.share == config::Share::user ||
                              (!project.empty() && project == server.launch.directory);
  return is_for_project && std::ranges::none_of(cached.items, [](const mcp::Item& item) {
           return item.name.starts_with("file:");
         });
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
    // Asked directly, a server would give its present list, whether it has announced it or not.
    if (endpoint.server != nullptr)
      peer().caller.binding(*endpoint.server).relist_unannounced_tools();
    await(peer().servers_to_list(), kind_ == ListKind::tools ? Need::catalog : Need::all_lists, {},
          [this](json::View) {
            // In a list of all servers, a broken or slow one does not hide the others' items.
            const bool has_nothing =
                peer().endpoint.server != nullptr &&
                !peer().caller.binding(*peer().endpoint.server).visible_catalog().catalog();
            if (!has_nothing || !refuse_if_failed()) list();
          });
  }

  // A running server is asked, since few announce that their resources have changed.
  void list_or_forward(json::View params) {
    gateway::Binding& binding = peer().caller.binding(*peer().endpoint.server);
    if (!binding.assign()) return refuse(binding.unusable());
    // The process may have another client's roots, and what it lists may depend on them.
    const bool may_ask_process = binding.has_called() || !binding.traits.profile.abilities.roots;
    const bool depends_on_roots = binding.needs_roots() || binding.traits.roots;
    const mcp::SharedCatalog catalog = binding.catalog();
    if (catalog && !params["cursor"].has_value() && !(binding.is_running() && may_ask_process)) {
      const auto& cached = catalog->others[kind_];
      if (cached && cached->is_whole &&
          (!depends_on_roots || is_independent_of_roots(*cached, binding)))
        return list();
      if (!catalog->greeting.declares(kind_)) return refuse(no_such_method());
    }
    gateway::Request request = request_with(params);
    request.is_list = may_ask_process && !binding.has_called();
    forward(binding.server(), request);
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
    mcp::SharedCatalog only;
    for (gateway::Server* server : peer().servers()) {
      const gateway::VisibleCatalog& visible = peer().caller.binding(*server).visible_catalog();
      if (is_one) only = visible.catalog();
      if (kind_ == ListKind::tools || kind_ == ListKind::prompts) {
        for (const gateway::VisibleTool& listed :
             kind_ == ListKind::tools ? visible.tools() : visible.prompts()) {
          add(*listed.item, is_one ? listed.item->name : listed.name);
        }
        continue;
      }
      // Of two servers with one URI, the first in the config has it.
      for (const mcp::Item& item : visible.items(kind_)) {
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
