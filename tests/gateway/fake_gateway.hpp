// A real gateway and pool over scripted transports, and a client that records what it is sent.
#pragma once

#include <list>

#include "gateway/server_control.hpp"
#include "gateway/tool_call.hpp"
#include "json/write.hpp"
#include "pool/fake_pool.hpp"

namespace mcpkeep::fake {

inline constexpr std::string_view echo_tool = R"({"name":"echo","inputSchema":{"type":"object"}})";
inline constexpr std::string_view late_tool = R"({"name":"late","inputSchema":{"type":"object"}})";

inline std::string tool_list(std::string_view tools) {
  return fmt::format(R"({{"tools":[{}]}})", tools);
}

// A client with a connection of its own.
class GatewayClient final : public gateway::Caller::Listener {
 public:
  GatewayClient(gateway::Gateway& gateway, std::string_view capabilities) : caller(gateway) {
    caller.listener = this;
    caller.capabilities = capabilities;
    caller.traits.profile.abilities = mcp::Abilities::of(json::View::trusted(capabilities));
    caller.traits.is_known = caller.traits.is_present = caller.traits.wants_logs = true;
  }

  // Answers the latest question.
  void answer(std::string_view result) {
    const mcp::OnAnswer on_answer = std::exchange(on_answer_, nullptr);
    on_answer({false, json::Text::trusted(std::string(result))});
  }

  std::vector<std::string> received;  // the methods of requests and notifications
  gateway::Caller caller;

 private:
  bool notify(std::string_view method, json::View) override {
    received.emplace_back(method);
    return true;
  }
  std::unique_ptr<mcp::OpenQuestion> ask(std::string_view method, json::View,
                                         mcp::OnAnswer on_answer) override {
    received.emplace_back(method);
    on_answer_ = std::move(on_answer);
    return std::make_unique<mcp::OpenQuestion>();
  }
  void on_tools_changed() override {}
  void on_reconfigured(const std::vector<gateway::Server*>&) override {}

  mcp::OnAnswer on_answer_;
};

struct StartedCall {
  std::unique_ptr<gateway::ToolCall> call;
  // The result's text, or the kind of failure. Each further ending would be appended.
  std::string outcome;
  std::optional<Failure> failure;

  gateway::Call::Done recorder() {
    return [this](const gateway::Outcome& ended) {
      if (!ended) failure = ended.error();
      outcome += ended ? ended->text() : name_of(failure->kind);
    };
  }
};

struct GatewayWorld : PoolWorld {
  explicit GatewayWorld(std::vector<config::Server> servers, const Limits& chosen = {})
      : PoolWorld(chosen), gateway(context, supervisor, std::move(servers)) {}

  gateway::Server& server(std::string_view name = "s") { return **gateway.server_named(name); }

  GatewayClient& client(std::string_view capabilities = "{}") {
    return clients.emplace_back(gateway, capabilities);
  }

  // Without a client, it is the plain caller's.
  StartedCall& prepare(GatewayClient* from = nullptr) {
    StartedCall& started = calls.emplace_back();
    started.call = std::make_unique<gateway::ToolCall>(context);
    started.call->channel = from;
    return started;
  }

  StartedCall& start(StartedCall& started, const gateway::Request& request,
                     GatewayClient* from = nullptr, std::string_view name = "s") {
    gateway::Caller& caller = from != nullptr ? from->caller : gateway.plain_caller();
    started.call->start(caller.binding(server(name)), request, started.recorder());
    settle();
    return started;
  }

  StartedCall& call(GatewayClient* from = nullptr, std::string_view tool = "echo") {
    return start(prepare(from), {.name = tool}, from);
  }

  // Plays the newest process through its start, as a legacy server with these tools.
  Process& come_up_legacy(std::string_view tools = echo_tool,
                          std::string_view greeting = initialized) {
    settle();
    Process& process = last();
    process.reply("initialize", greeting);
    process.reply("tools/list", tool_list(tools));
    settle();
    return process;
  }

  void reply(Process& process, std::string_view method, std::string_view result) {
    process.reply(method, result);
    settle();
  }

  void crash(Process& process) {
    process.close(exited(1));
    settle();
  }

  // The params of all calls that were written to any process, without `_meta`.
  std::vector<std::string> written_calls() const {
    std::vector<std::string> written;
    for (const Process& process : processes) {
      for (const Sent& message : process.sent) {
        if (message.method() != "tools/call" || message.delivery == Delivery::unsent) continue;
        written.push_back(mcp_params(message));
      }
    }
    return written;
  }

  static std::string mcp_params(const Sent& message) {
    json::Writer out;
    out.begin_object();
    for (const json::Member& member : message.view()["params"].members()) {
      if (!member.key.equals("_meta")) out.member(member);
    }
    return out.end_object().take();
  }

  gateway::Supervisor supervisor{*pool};
  gateway::Gateway gateway;
  gateway::ServerControl control{supervisor};
  std::list<GatewayClient> clients;
  std::list<StartedCall> calls;
};

}  // namespace mcpkeep::fake
