// The requests that go on to a server, and how each finds it.
#include "base/text.hpp"
#include "gateway/resources.hpp"
#include "json/write.hpp"
#include "mcp_server/handlers.hpp"

namespace mcpkeep::mcp_server {
namespace {

using gateway::Need;

class ToolCallHandler final : public ProxiedRequest {
 public:
  ToolCallHandler(std::shared_ptr<Peer> peer, Parking& parking, ParamsCheck check_params)
      : ProxiedRequest(std::move(peer), parking) {
    call().check_params = std::move(check_params);
  }

 private:
  void route(const Incoming& incoming) override {
    const auto record = [&](FailureKind kind) {
      record_if_call(peer().caller, peer().endpoint, incoming, kind);
    };
    if (!incoming.name.is_string()) {
      record(FailureKind::invalid_request);
      return refuse(RpcError{wire::invalid_params, R"(The params need "name", a string.)"});
    }
    const std::string name = incoming.name.string();
    const Endpoint endpoint = peer().endpoint;
    const gateway::ToolSet tools{endpoint.server, !endpoint.is_broker, endpoint.is_broker};
    const auto target = find_target(peer().caller, tools, name);
    if (!target) {
      record(FailureKind::unknown_tool);
      if (!endpoint.is_broker) return refuse(target.error());
      return refuse(RpcError{wire::invalid_params, target.error().reason});
    }
    // The params of the usual call need not be walked again.
    gateway::Request request =
        request_with(incoming.has_only_arguments ? json::View() : incoming.params);
    if (incoming.has_only_arguments) request.arguments = incoming.arguments;
    request.name = name;
    request.passes_unlisted = endpoint.server != nullptr;
    call().start(peer().caller, *target, request, [this](gateway::Outcome outcome) {
      peer().endpoint.is_broker ? on_broker_outcome(std::move(outcome))
                                : on_outcome(std::move(outcome));
    });
  }

  // The broker itself was called correctly, so a server's error about the inner call is for the
  // model to read. An error about a missing capability or a URL to open is for the client.
  void on_broker_outcome(gateway::Outcome outcome) {
    if (outcome) return on_outcome(std::move(outcome));
    const auto code = json::View::trusted(outcome.error().rpc_error)["code"].integer();
    if (code == mcp::missing_capability_code || code == mcp::url_elicitation_code)
      return on_outcome(std::move(outcome));
    refuse(outcome.error());
  }
};

class ForwardingHandler final : public ProxiedRequest {
 public:
  using ProxiedRequest::ProxiedRequest;

 private:
  void route(const Incoming& request) override {
    if (peer().endpoint.server != nullptr)
      return forward(*peer().endpoint.server, request_with(request.params));
    if (peer().endpoint.is_broker) return refuse(no_such_method());
    if (method() == "prompts/get") return find_prompt(request.name.string(), request.params);
    if (method() == "resources/read") return find_resource(request.uri.string(), request.params);
    if (method() != "completion/complete") return refuse(no_such_method());
    const json::View reference = request.params["ref"];
    if (reference["type"].equals("ref/prompt"))
      return find_prompt(reference["name"].string(), request.params);
    find_resource(reference["uri"].string(), request.params);
  }

  // The analyzer misses the destructor of a std::function that is made inside a lambda.
  // NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)
  void find_prompt(const std::string& name, json::View params) {
    const RpcError unknown{wire::invalid_params,
                           fmt::format("There is no prompt {}.", quote(name))};
    const auto owner = peer().gateway.owner_of(name, peer().caller);
    if (!owner) return refuse(unknown);
    gateway::Server& server = **owner;
    // The cached list may be out of date, so the server starts first.
    await({&server}, Need::process, params, [this, &server, name, unknown](json::View kept) {
      if (refuse_if_failed()) return;
      await({&server}, Need::all_lists, kept, [this, &server, name, unknown](json::View same) {
        const auto* prompt = peer().caller.binding(server).visible_catalog().prompt(
            name, gateway::Spelling::published);
        // A prompt that is not listed may be new, so the server decides.
        const std::string plain_prefix = server.name() + "_";
        if (prompt == nullptr && !name.starts_with(plain_prefix)) return refuse(unknown);
        forward_prompt(server,
                       prompt != nullptr ? prompt->item->name : name.substr(plain_prefix.size()),
                       same);
      });
    });
  }

  void forward_prompt(gateway::Server& server, const std::string& own_name, json::View params) {
    gateway::Request request = request_with(params);
    if (method() == "prompts/get") {
      request.name = own_name;
      return forward(server, request);
    }
    json::Writer out;
    out.begin_object()
        .key("ref")
        .begin_object()
        .key("type")
        .string("ref/prompt")
        .key("name")
        .string(own_name)
        .end_object();
    for (const json::Member& member : params.members()) {
      if (!member.key.equals("ref")) out.member(member);
    }
    const std::string renamed = out.end_object().take();
    request.params = json::View::trusted(renamed);
    forward(server, request);
  }

  void find_resource(const std::string& uri, json::View params) {
    // Servers whose lists are not known are started only if no known list has the URI.
    await(peer().servers(), Need::cached, params, [this, uri](json::View kept) {
      if (gateway::lister_of(peer().gateway, peer().caller, uri) != nullptr)
        return ask_owners(uri, kept);
      await(peer().servers(), Need::all_lists, kept,
            [this, uri](json::View same) { ask_owners(uri, same); });
    });
  }
  // NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

  void ask_owners(const std::string& uri, json::View params) {
    candidates_ = gateway::resource_owners(peer().gateway, peer().caller, uri);
    params_ = params;
    if (!candidates_.empty()) return ask_next();
    const bool has_own_code = !peer().is_modern() && method() == "resources/read";
    refuse(
        no_such_resource(has_own_code ? mcp::resource_not_found_code : wire::invalid_params, uri));
  }

  void ask_next() {
    gateway::Server& server = *candidates_.front();
    candidates_.erase(candidates_.begin());
    forward(server, request_with(params_));
  }

  void on_outcome(gateway::Outcome outcome) override {
    if (!outcome && !candidates_.empty()) return ask_next();
    // We have declared completion for all servers, so a server without it gives no values instead
    // of an error.
    if (!outcome && peer().endpoint.server == nullptr && method() == "completion/complete" &&
        json::View::trusted(outcome.error().rpc_error)["code"].integer() ==
            wire::method_not_found) {
      return reply(R"({"completion":{"values":[]}})");
    }
    ProxiedRequest::on_outcome(std::move(outcome));
  }

  std::vector<gateway::Server*> candidates_;  // yet to be asked
  json::View params_;                         // as `await` has kept them
};

}  // namespace

RpcError no_such_resource(int code, std::string_view uri) {
  return {code, "Resource not found",
          json::Writer().begin_object().key("uri").string(uri).end_object().take()};
}

void record_if_call(gateway::Caller& caller, Endpoint endpoint, const Incoming& message,
                    FailureKind kind) {
  if (message.method != "tools/call") return;
  record_refusal(caller,
                 {endpoint.server, message.name.string(), {}, message.params, message.trace}, kind);
}

std::unique_ptr<RequestHandler> tool_call_handler(std::shared_ptr<Peer> peer, Parking& parking,
                                                  ParamsCheck check_params) {
  return std::make_unique<ToolCallHandler>(std::move(peer), parking, std::move(check_params));
}

std::unique_ptr<RequestHandler> forwarding_handler(std::shared_ptr<Peer> peer, Parking& parking) {
  return std::make_unique<ForwardingHandler>(std::move(peer), parking);
}

}  // namespace mcpkeep::mcp_server
