// Which clients share a legacy process, and which of them gets what it sends.
#include <gtest/gtest.h>

#include "gateway/fake_gateway.hpp"

namespace mcpkeep::gateway {
namespace {

using namespace std::chrono_literals;
using Methods = std::vector<std::string>;

constexpr std::string_view can_confirm = R"({"elicitation":{"form":{}}})";
constexpr std::string_view greeting =
    R"({"protocolVersion":"2025-11-25","capabilities":{"tools":{},"resources":{"subscribe":true}}})";
constexpr std::string_view has_roots = R"({"roots":{}})";

struct SharingWorld : fake::GatewayWorld {
  explicit SharingWorld(config::Share share = config::Share::automatic,
                        config::Start start = config::Start::on_demand)
      : GatewayWorld({server_with(share, start)}) {}

  static config::Server server_with(config::Share share, config::Start start) {
    config::Server server = fake::legacy_server();
    server.share = share;
    server.start = start;
    return server;
  }

  // Makes a call, which stays open. Returns the index of the process that gets it.
  int process_for(fake::GatewayClient& from) {
    const std::size_t before = processes.size();
    call(&from);
    if (processes.size() > before) come_up_legacy(fake::echo_tool, greeting);
    clock.advance(250ms);
    return from.caller.binding(server()).instance()->pid().value() - 1000;
  }

  void ask(std::size_t process, std::string_view method) {
    processes.at(process).say(fmt::format(R"({{"jsonrpc":"2.0","id":"q","method":"{}"}})", method));
    settle();
  }

  // The error code of the latest answer to that process, or 0.
  std::int64_t refusal_to(std::size_t process) {
    return processes.at(process).last("").view()["error"]["code"].integer().value_or(0);
  }
};

TEST(Sharing, ClientsShareAProcessOnlyWithThoseOfTheirOwnCapabilities) {
  SharingWorld world;
  EXPECT_EQ(world.process_for(world.client()), 0);
  EXPECT_EQ(world.process_for(world.client()), 0);
  EXPECT_EQ(world.process_for(world.client(can_confirm)), 1);
  EXPECT_EQ(world.process_for(world.client(can_confirm)), 1);
}

TEST(Sharing, AModernServerHasOneProcessFromItsGreetingOn) {
  fake::GatewayWorld world({fake::modern_server()});
  world.call(&world.client());
  world.reply(world.last(), "server/discover", fake::discovery);
  world.call(&world.client(can_confirm));
  world.reply(world.processes.front(), "tools/list", fake::tool_list(fake::echo_tool));
  EXPECT_EQ(world.processes.size(), 1U);
  EXPECT_EQ(world.written_calls().size(), 2U);
}

TEST(Sharing, ALegacyClientJoinsAStartOfUnknownEraAndLeavesItIfTheServerIsModern) {
  for (const bool is_modern : {false, true}) {
    fake::GatewayWorld world({fake::server_named("s")});
    world.call(&world.client(can_confirm));
    fake::GatewayClient& legacy = world.client(can_confirm);
    legacy.caller.traits.profile.prefers_legacy = true;
    world.call(&legacy);
    EXPECT_EQ(world.processes.size(), 1U);
    if (is_modern) {
      world.come_up();
    } else {
      world.last().refuse("server/discover", R"({"code":-32601,"message":"unknown"})");
    }
    EXPECT_EQ(world.come_up_legacy().methods().back(), "tools/call");
    EXPECT_EQ(world.processes.size(), is_modern ? 2U : 1U);
    EXPECT_EQ(world.written_calls().size(), 2U);
  }
}

TEST(Sharing, AClientJoinsAWiderProcessThatListsTheSameUntilTheServerAsks) {
  SharingWorld world;
  for (const std::string_view capabilities : {std::string_view("{}"), can_confirm}) {
    fake::GatewayClient& client = world.client(capabilities);
    world.process_for(client);
    pool::Waiter waiter;
    client.caller.binding(world.server())
        .instance()
        ->await(waiter, Need::all_lists, [](const auto&) {});
    world.reply(world.last(), "resources/list", R"({"resources":[]})");
    world.reply(world.last(), "resources/templates/list", R"({"resourceTemplates":[]})");
  }
  EXPECT_EQ(world.process_for(world.client()), 1);
  world.ask(1, "elicitation/create");
  EXPECT_EQ(world.process_for(world.client()), 0);
}

TEST(Sharing, AProcessThatOnlyShowedItsListsStopsOnceItHasAnsweredThem) {
  SharingWorld world;
  for (const std::string_view capabilities : {can_confirm, std::string_view("{}")}) {
    fake::GatewayClient& client = world.client(capabilities);
    world.start(world.prepare(&client), {.method = "prompts/list", .is_list = true}, &client);
    world.come_up_legacy();
  }
  world.clock.advance(1s);
  EXPECT_FALSE(world.last().stopped());
  world.reply(world.last(), "prompts/list", R"({"prompts":[]})");
  world.clock.advance(250ms);
  EXPECT_TRUE(world.last().stopped());
}

TEST(Sharing, EachClientHasItsOwnProcessUnderShareClientWhichEndsWithIt) {
  SharingWorld world(config::Share::client);
  EXPECT_EQ(world.process_for(world.client()), 0);
  EXPECT_EQ(world.process_for(world.client()), 1);
  world.reply(world.last(), "tools/call", "{}");
  world.calls.pop_back();
  world.clients.pop_back();
  world.settle();
  EXPECT_FALSE(world.processes[0].stopped());
  EXPECT_TRUE(world.processes[1].stopped());
}

TEST(Sharing, AQuestionGoesToTheOneCallerAndLaterClientsGetTheirOwnProcess) {
  SharingWorld world;
  fake::GatewayClient& first = world.client(can_confirm);
  world.process_for(first);
  world.ask(0, "elicitation/create");
  EXPECT_EQ(first.received, Methods{"elicitation/create"});
  first.answer(R"({"action":"decline"})");
  EXPECT_EQ(world.last().last("").text,
            R"({"id":"q","jsonrpc":"2.0","result":{"action":"decline"}})");
  EXPECT_EQ(world.process_for(world.client(can_confirm)), 1);
}

TEST(Sharing, AQuestionIsRefusedWhileTwoClientsHaveCallsOpen) {
  SharingWorld world;
  for (int i = 0; i < 2; ++i) world.process_for(world.client(can_confirm));
  world.ask(0, "elicitation/create");
  EXPECT_EQ(world.refusal_to(0), wire::internal_error);
  for (const fake::GatewayClient& client : world.clients) EXPECT_EQ(client.received, Methods{});
}

TEST(Sharing, UnderShareAllAQuestionToAClientThatCannotAnswerIsRefused) {
  SharingWorld world(config::Share::all);
  fake::GatewayClient& unable = world.client();
  world.process_for(unable);
  world.ask(0, "elicitation/create");
  EXPECT_EQ(world.refusal_to(0), wire::method_not_found);
  EXPECT_EQ(unable.received, Methods{});
  EXPECT_EQ(world.process_for(world.client(can_confirm)), 0);
}

TEST(Sharing, AServerThatAsksForRootsIsSharedOnlyByClientsWithTheSameUris) {
  SharingWorld world;
  const auto client_in = [&](std::string_view roots) -> fake::GatewayClient& {
    fake::GatewayClient& client = world.client(has_roots);
    client.caller.traits.roots = {false, json::Text::trusted(std::string(roots))};
    return client;
  };
  world.process_for(client_in(R"({"roots":[{"uri":"file:///a"}]})"));
  world.ask(0, "roots/list");
  EXPECT_EQ(world.last().last("").view()["result"].text(), R"({"roots":[{"uri":"file:///a"}]})");
  EXPECT_EQ(world.process_for(client_in(R"({"roots":[{"uri":"file:///a","name":"A"}]})")), 0);
  EXPECT_EQ(world.process_for(client_in(R"({"roots":[{"uri":"file:///b"}]})")), 1);
}

TEST(Sharing, AnUpdateReachesItsSubscribersAndTheLastToLeaveUnsubscribes) {
  SharingWorld world;
  std::vector<Binding*> bindings;
  for (int i = 0; i < 3; ++i) {
    world.process_for(world.client());
    bindings.push_back(&world.clients.back().caller.binding(world.server()));
  }
  bindings[0]->subscribe("a://x", Binding::SentByCaller::yes);
  bindings[2]->subscribe("a://x", Binding::SentByCaller::yes);
  world.last().notify("notifications/resources/updated", R"({"uri":"a://x"})");
  std::vector<std::size_t> counts;
  for (const fake::GatewayClient& client : world.clients) counts.push_back(client.received.size());
  EXPECT_EQ(counts, (std::vector<std::size_t>{1, 0, 1}));

  EXPECT_TRUE(bindings[0]->has_other_subscriber("a://x"));
  bindings[2]->unsubscribe("a://x", Binding::SentByCaller::no);
  EXPECT_FALSE(bindings[0]->has_other_subscriber("a://x"));
  EXPECT_EQ(world.last().methods().back(), "tools/call");
  bindings[0]->unsubscribe("a://x", Binding::SentByCaller::no);
  world.settle();
  EXPECT_EQ(world.last().methods().back(), "resources/unsubscribe");
}

TEST(Sharing, AServerThatStartsOnAttachTellsEveryClientAndIsRestartedForThem) {
  SharingWorld world(config::Share::automatic, config::Start::on_attach);
  for (int i = 0; i < 2; ++i) world.client().caller.binding(world.server()).start_if_attached();
  world.come_up_legacy().notify("notifications/watcher/changed");
  for (const fake::GatewayClient& client : world.clients)
    EXPECT_EQ(client.received, Methods{"notifications/watcher/changed"});
  world.crash(world.last());
  world.clock.advance(999ms);
  EXPECT_EQ(world.processes.size(), 1U);
  world.clock.advance(1ms);
  EXPECT_EQ(world.processes.size(), 2U);
}

}  // namespace
}  // namespace mcpkeep::gateway
