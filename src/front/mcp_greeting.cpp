// initialize and server/discover.
#include "front/mcp_methods.hpp"
#include "json/write.hpp"
#include "mcp/instance.hpp"
#include "mcp/translate.hpp"

namespace mcpkeep::front {
namespace {

using Need = pool::Entry::Need;

// Known before any server is.
constexpr std::string_view capabilities_of_all =
    R"({"tools":{"listChanged":true},"prompts":{"listChanged":true},)"
    R"("resources":{"subscribe":true,"listChanged":true},"logging":{},"completions":{}})";

class GreetingJob final : public Relay {
 public:
  using Relay::Relay;

 private:
  void route(const Incoming&) override {
    if (!peer().gateway.before_greeting) return await_servers();
    peer().gateway.before_greeting(waiting_.guard([this] { await_servers(); }));
  }

  void await_servers() {
    const Endpoint endpoint = peer().endpoint;
    if (endpoint.is_broker) return greet(R"({"tools":{}})", own_greeting().server_info(), {});
    if (endpoint.server == nullptr)
      return await(peer().servers(), Need::cached, {}, [this](json::View) { greet_for_all(); });
    await({endpoint.server}, Need::greeting, {}, [this](json::View) {
      if (!refuse_if_failed()) greet_for_one();
    });
  }

  void greet_for_all() {
    std::string instructions;
    for (gateway::Server* server : peer().servers()) {
      const pool::SharedCatalog& catalog = peer().caller.link(*server).offer().catalog();
      const std::string own =
          catalog ? catalog->greeting.result.view()["instructions"].string() : "";
      if (own.empty()) continue;
      instructions += fmt::format("{}## Server {}\n\n{}", instructions.empty() ? "" : "\n\n",
                                  server->name(), own);
    }
    json::Writer rest;
    rest.begin_object();
    if (!instructions.empty()) rest.key("instructions").string(instructions);
    if (json::View::trusted(peer().caller.info)["name"].equals("mcpkeep"))
      rest.key("_meta")
          .begin_object()
          .key(mcp::instance_key)
          .value(mcp::own_instance())
          .end_object();
    greet(capabilities_of_all, own_greeting().server_info(),
          json::View::trusted(rest.end_object().take()));
  }

  void greet_for_one() {
    gateway::Link& link = peer().caller.link(*peer().endpoint.server);
    const mcp::Greeting* const greeting =
        link.seat() != nullptr ? link.entry()->greeting() : nullptr;
    if (greeting == nullptr)
      return await_servers();  // its start has just failed, which the wait will tell

    const json::View result = greeting->result.view();
    std::string capabilities = mcp::routable(result["capabilities"]);
    // Small servers forget to declare them, and a strict client then does not ask.
    const bool may_have_tools =
        link.offer().catalog() ? !link.offer().tools().empty() : capabilities == "{}";
    if (may_have_tools && !json::View::trusted(capabilities)["tools"]) {
      capabilities.insert(1, capabilities == "{}" ? R"("tools":{})" : R"("tools":{},)");
    }
    const json::View given = greeting->server_info();
    json::Writer info;
    info.begin_object();
    if (!given["name"].is_string()) info.key("name").string(link.server().name());
    if (!given["version"].is_string())
      info.key("version").string(given["version"].has_value() ? given["version"].text() : "");
    for (const json::Member& member : given.members()) {
      if (member.value.is_string() || !(member.key.equals("name") || member.key.equals("version")))
        info.member(member);
    }
    greet(capabilities, json::View::trusted(info.end_object().take()), result);
  }

  // Of `rest`, whatever is not ours to say is passed on.
  void greet(std::string_view capabilities, json::View info, json::View rest) {
    json::Writer out;
    out.begin_object();
    if (peer().is_modern()) {
      out.key("supportedVersions").begin_array().string(mcp::modern_version).end_array();
      out.key("ttlMs").integer(0).key("cacheScope").string("private");
    } else {
      out.key("protocolVersion").string(peer().version);
    }
    out.key("capabilities").value(json::View::trusted(capabilities));
    if (!peer().is_modern()) out.key("serverInfo").value(info);
    constexpr std::string_view ours[] = {"protocolVersion", "supportedVersions", "capabilities",
                                         "serverInfo",      "resultType",        "ttlMs",
                                         "cacheScope"};
    for (const json::Member& member : rest.members()) {
      if (member.value.has_value() && std::ranges::count(ours, member.key.string()) == 0)
        out.member(member);
    }
    const std::string result = out.end_object().take();
    peer().take_stock();
    reply(mcp::with_meta(json::View::trusted(result), mcp::server_info_key,
                         peer().is_modern() ? info : json::View()));
  }

  Alive waiting_;
};

}  // namespace

std::unique_ptr<Job> greeting_job(std::shared_ptr<Peer> peer, Parking& parking) {
  return std::make_unique<GreetingJob>(std::move(peer), parking);
}

}  // namespace mcpkeep::front
