// An MCP client's requests, stepped by hand: each stage of a request against each event.
#include "mcp_server/session.hpp"

#include <gtest/gtest.h>

#include "gateway/fake_gateway.hpp"
#include "gateway/status.hpp"

namespace mcpkeep::mcp_server {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

constexpr std::string_view modern_meta =
    R"("_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
    R"("io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}})";
constexpr std::string_view with_resources =
    R"({"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true},)"
    R"("resources":{"subscribe":true}},"instructions":"Be brief."})";

// What the client has been sent for one request, or outside of any.
struct Received final : MessageSink {
  Texts messages;
  std::optional<std::string> reply;

  bool is_open() const override { return true; }
  void send(std::string message, Priority) override { messages.push_back(std::move(message)); }

  json::View result() const { return json::View::trusted(reply.value())["result"]; }
  Texts methods() const {
    Texts names;
    for (const std::string& each : messages)
      names.push_back(json::View::trusted(each)["method"].string());
    return names;
  }
  std::string describe() const {
    if (!reply) return "open";
    if (reply->empty()) return "no reply";
    if (const json::View error = json::View::trusted(*reply)["error"])
      return fmt::format("error {}", error["code"].text());
    if (result()["resultType"].equals("input_required")) return "input required";
    return result()["isError"].is_true() ? "tool error" : "result";
  }
};

class RecordingResponder final : public Responder {
 public:
  explicit RecordingResponder(Received& received) : received_(received) {}

  bool is_open() const override { return true; }
  void send(std::string message, Priority priority) override {
    received_.send(std::move(message), priority);
  }
  void finish(std::string reply, std::optional<std::int64_t>) override {
    EXPECT_EQ(received_.reply, std::nullopt);
    received_.reply = std::move(reply);
  }

 private:
  Received& received_;
};

// A session with the legacy server "s", or with all servers.
struct SessionWorld : fake::GatewayWorld {
  explicit SessionWorld(bool is_for_all = false,
                        std::vector<config::Server> servers = {fake::legacy_server()})
      : GatewayWorld(std::move(servers)) {
    session.emplace(gateway, parking, Endpoint{is_for_all ? nullptr : &server()}, true);
    session->set_stream(&stream);
  }

  Received& receive(const std::string& text) {
    Received& received = all.emplace_back();
    session->receive(parse_incoming(json::View::trusted(text)),
                     std::make_unique<RecordingResponder>(received));
    settle();
    return received;
  }
  // Its id is 1.
  Received& request(std::string_view method, std::string_view members = "") {
    return receive(fmt::format(R"({{"jsonrpc":"2.0","id":1,"method":"{}","params":{{{}}}}})",
                               method, members));
  }
  void notify(std::string_view method, std::string_view members = "") {
    receive(fmt::format(R"({{"jsonrpc":"2.0","method":"{}","params":{{{}}}}})", method, members));
  }
  Received& initialize() {
    return request("initialize",
                   R"("protocolVersion":"2025-11-25","capabilities":{"elicitation":{}})");
  }
  // The server has the resource a://x.
  void connect() {
    initialize();
    come_up_legacy(fake::echo_tool, with_resources);
    reply(last(), "resources/list", R"({"resources":[{"uri":"a://x","name":"x"}]})");
    reply(last(), "resources/templates/list", R"({"resourceTemplates":[]})");
    notify("notifications/initialized");
  }
  void ask_for_confirmation() {
    last().say(R"({"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{}})");
    settle();
  }
  // The answer that the server has been given to its question.
  std::string answer_to_server() {
    const json::View answer = last().last("").view();
    return std::string((answer["error"] ? answer["error"]["message"] : answer["result"]).text());
  }

  std::list<Received> all;
  Received stream;
  Parking parking;
  std::optional<Session> session;
};

enum class RequestStage { greeting, listing, starting, sent, asking, listening };

struct RequestAt : SessionWorld {
  explicit RequestAt(RequestStage stage) {
    if (stage == RequestStage::sent || stage == RequestStage::asking) connect();
    switch (stage) {
      case RequestStage::greeting: tested = &initialize(); break;
      case RequestStage::listing: tested = &request("tools/list"); break;
      case RequestStage::starting:
      case RequestStage::sent:
      case RequestStage::asking: tested = &request("tools/call", R"("name":"echo")"); break;
      case RequestStage::listening:
        tested = &request("subscriptions/listen",
                          fmt::format(R"("notifications":{{}},{})", modern_meta));
        come_up_legacy();
        break;
    }
    if (stage == RequestStage::asking) ask_for_confirmation();
  }

  Received* tested = nullptr;
};

// What becomes of a request in each stage, in the order of the enum.
Texts in_each_stage(const std::function<void(RequestAt&)>& event) {
  Texts results;
  for (int stage = 0; stage <= static_cast<int>(RequestStage::listening); ++stage) {
    RequestAt world(static_cast<RequestStage>(stage));
    event(world);
    world.settle();
    results.push_back(world.tested->describe());
  }
  return results;
}

TEST(RequestStages, ARequestStaysOpenWithoutAnEvent) {
  EXPECT_EQ(in_each_stage([](RequestAt& world) { world.clock.advance(30s); }), Texts(6, "open"));
}

TEST(RequestStages, ACancellationEndsItWithoutAReply) {
  EXPECT_EQ(in_each_stage([](RequestAt& world) {
              world.notify("notifications/cancelled", R"("requestId":"1")");
              EXPECT_EQ(world.tested->describe(), "open");
              world.notify("notifications/cancelled", R"("requestId":1)");
              EXPECT_EQ(world.gateway.traffic.open, 0U);
            }),
            Texts(6, "no reply"));
}

TEST(RequestStages, ACrashIsAnErrorThatOnlyACallReportsAsTheTools) {
  EXPECT_EQ(
      in_each_stage([](RequestAt& world) { world.crash(world.last()); }),
      (Texts{"error -32603", "error -32603", "tool error", "tool error", "tool error", "open"}));
}

TEST(RequestStages, RemovalFromTheConfigFailsOnlyWhatHasNotBeenSent) {
  EXPECT_EQ(in_each_stage([](RequestAt& world) { world.gateway.reconfigure({}); }),
            (Texts{"error -32602", "error -32602", "error -32602", "open", "open", "open"}));
}

TEST(RequestStages, WindingDownEndsOnlyASubscription) {
  EXPECT_EQ(in_each_stage([](RequestAt& world) { world.session->wind_down(); }),
            (Texts{"open", "open", "open", "open", "open", "result"}));
}

TEST(RequestStages, OnlyASubscriptionOutlastsAnHour) {
  EXPECT_EQ(
      in_each_stage([](RequestAt& world) { world.clock.advance(1h); }),
      (Texts{"error -32603", "error -32603", "tool error", "tool error", "tool error", "open"}));
}

TEST(RequestStages, TheEndOfTheSessionCancelsItsCallAndRefusesItsQuestion) {
  in_each_stage([](RequestAt& world) {
    world.session.reset();
    EXPECT_EQ(world.gateway.traffic.open, 0U);
    EXPECT_EQ(world.server().group()->waiting_calls(), 0U);
  });
  RequestAt world(RequestStage::asking);
  world.session.reset();
  EXPECT_EQ(world.last().last("notifications/cancelled").view()["params"]["requestId"].text(),
            world.last().last("tools/call").id());
  EXPECT_EQ(world.answer_to_server(), R"("The client has gone")");
}

TEST(Sessions, ALegacyClientsAnswerReachesTheServerUnderItsOwnId) {
  RequestAt world(RequestStage::asking);
  EXPECT_EQ(world.tested->messages,
            Texts{R"({"jsonrpc":"2.0","id":1,"method":"elicitation/create","params":{}})"});
  world.receive(R"({"jsonrpc":"2.0","id":1,"result":{"action": "accept"}})");
  EXPECT_EQ(world.last().last("").text,
            R"({"id":"q","jsonrpc":"2.0","result":{"action":"accept"}})");
}

// A modern client's call to a legacy server that has asked a question.
struct ParkedCall : SessionWorld {
  ParkedCall() {
    const Received& first = request("tools/call", fmt::format(R"("name":"echo",{})", modern_meta));
    come_up_legacy();
    ask_for_confirmation();
    EXPECT_EQ(first.describe(), "input required");
    state = first.result()["requestState"].text();
  }

  Received& retry(std::string_view responses, std::string_view tool = "echo") {
    return request("tools/call",
                   fmt::format(R"("name":"{}","requestState":{},"inputResponses":{},{})", tool,
                               state, responses, modern_meta));
  }

  std::string state;
};

TEST(ParkedCalls, ARetryBringsTheAnswerAndGetsTheResultOnce) {
  ParkedCall world;
  const Received& retried = world.retry(R"({"1":{"action":"accept"}})");
  EXPECT_EQ(world.answer_to_server(), R"({"action":"accept"})");
  world.reply(world.last(), "tools/call", R"({"content":[]})");
  EXPECT_EQ(retried.describe(), "result");
  EXPECT_EQ(world.retry("{}").describe(), "error -32602");
  EXPECT_EQ(world.written_calls().size(), 1U);
}

TEST(ParkedCalls, ARetryWithoutTheAnswerIsAskedAgainAndOneForAnotherToolIsRefused) {
  ParkedCall world;
  EXPECT_EQ(world.retry("{}", "other").describe(), "error -32602");
  EXPECT_EQ(world.retry("{}").describe(), "input required");
}

TEST(ParkedCalls, AFailureWhileParkedIsKeptForTheRetry) {
  ParkedCall world;
  world.crash(world.last());
  EXPECT_EQ(world.retry("{}").describe(), "tool error");
}

TEST(ParkedCalls, ACallIsCancelledIfNoRetryComesForFifteenMinutes) {
  ParkedCall world;
  world.session.reset();
  world.clock.advance(15min - 1ms);
  EXPECT_EQ(world.gateway.traffic.open, 1U);
  world.clock.advance(1ms);
  EXPECT_EQ(world.gateway.traffic.open, 0U);
  EXPECT_TRUE(world.parking.by_handle.empty());
}

TEST(Sessions, TheGreetingForAllServersHasTheirFailuresBeforeTheirInstructions) {
  SessionWorld world(true, {fake::legacy_server(), {.name = "bad", .problem = "typo"}});
  world.connect();
  EXPECT_EQ(world.all.front().result()["instructions"].string(),
            "## Servers that are not working\n\n- Server \"bad\" cannot be used: typo.\n\n"
            "## Server s\n\nBe brief.");
}

TEST(Sessions, ASlowServerDelaysAListOnlyForListWaitAndIsAnnouncedLater) {
  SessionWorld world(true);
  const Received& listed = world.request("tools/list");
  world.clock.advance(world.limits.list_wait_ms - 1ms);
  EXPECT_EQ(listed.describe(), "open");
  world.clock.advance(1ms);
  EXPECT_EQ(listed.result().text(), R"({"tools":[]})");
  world.come_up_legacy();
  EXPECT_EQ(world.stream.methods(), Texts{"notifications/tools/list_changed"});
  EXPECT_EQ(world.request("tools/list").result().text(),
            R"({"tools":[{"name":"s_echo","inputSchema":{"type":"object"}}]})");
}

TEST(Sessions, AChangeIsAnnouncedOnlyIfTheToolsDiffer) {
  SessionWorld world;
  world.connect();
  for (const std::string_view tool : {fake::echo_tool, fake::late_tool}) {
    EXPECT_EQ(world.stream.methods(), Texts{});
    world.last().notify("notifications/tools/list_changed");
    world.clock.advance(5s);
    world.reply(world.last(), "tools/list", fake::tool_list(tool));
  }
  EXPECT_EQ(world.stream.methods(), Texts{"notifications/tools/list_changed"});
}

TEST(Sessions, AClientThatInitializesAgainDuringACallIsToldOfAChangeOnce) {
  RequestAt world(RequestStage::sent);
  world.initialize();
  world.last().notify("notifications/tools/list_changed");
  world.clock.advance(5s);
  world.reply(world.last(), "tools/list", fake::tool_list(fake::late_tool));
  EXPECT_EQ(world.stream.methods(), Texts{"notifications/tools/list_changed"});
}

TEST(Sessions, AClientThatFallsBackToInitializeCountsOnce) {
  SessionWorld world;
  world.request("server/discover", modern_meta);
  world.connect();
  EXPECT_EQ(status_of(world.server()).clients, 1U);
  EXPECT_EQ(world.processes.size(), 1U);
}

TEST(Sessions, ASubscriptionThatTheServerRefusesIsNotKept) {
  for (const bool is_accepted : {true, false}) {
    SessionWorld world;
    world.connect();
    world.request("resources/subscribe", R"("uri":"a://x")");
    is_accepted ? world.last().reply("resources/subscribe", "{}")
                : world.last().refuse("resources/subscribe", R"({"code":1,"message":"no"})");
    world.last().notify("notifications/resources/updated", R"({"uri":"a://x"})");
    EXPECT_EQ(world.stream.messages.size(), is_accepted ? 1U : 0U);
  }
}

TEST(Sessions, AClientsOwnNotificationReachesARunningServerAndStartsNone) {
  SessionWorld world;
  world.connect();
  world.notify("notifications/custom", R"("a": 1)");
  EXPECT_EQ(world.last().last("notifications/custom").params(), R"({"a":1})");
  world.crash(world.last());
  world.clock.advance(1min);
  world.notify("notifications/custom");
  EXPECT_EQ(world.processes.size(), 1U);
}

TEST(Sessions, CachedResourcesOfAServerThatAsksForRootsServeOtherProjectsOnlyUnderShareUser) {
  for (const config::Share share : {config::Share::user, config::Share::project}) {
    config::Server server = fake::legacy_server();
    server.share = share;
    SessionWorld world(false, {server});
    world.connect();
    world.server().group()->observed().asks_roots = true;
    world.control.stop("s", [](const auto&...) {});
    world.crash(world.last());
    world.request("initialize", R"("protocolVersion":"2025-11-25","capabilities":{"roots":{}})");
    EXPECT_EQ(world.request("resources/list").describe(),
              share == config::Share::user ? "result" : "open");
  }
}

}  // namespace
}  // namespace mcpkeep::mcp_server
