// A whole client on a scripted transport, with what it tells its listener written down.
#pragma once

#include <optional>
#include <string>

#include "client/bare_connection.hpp"
#include "client/client.hpp"

namespace mcpkeep::client {

inline constexpr std::string_view no_such_method = R"({"code":-32601,"message":"No"})";

// A result of `tools/list` with one tool for each letter. `cursor` is JSON.
inline std::string page(std::string_view letters, std::string_view cursor = "null") {
  std::string tools;
  for (const char letter : letters) {
    tools += fmt::format(R"({}{{"name":"{}","inputSchema":{{"type":"object"}}}})",
                         tools.empty() ? "" : ",", letter);
  }
  return fmt::format(R"({{"tools":[{}],"nextCursor":{}}})", tools, cursor);
}

struct ClientRun : fake::World, Client::Listener {
  using World::World;

  void start(Opening opening = {}) {
    options.opening = std::move(opening);
    client.emplace(context, options, dial(), *this);
  }

  // Goes as far as the first request for the tools.
  fake::Process& greet(std::string_view result = fake::initialized) {
    start({mcp::Era::legacy});
    last().reply("initialize", result);
    return last();
  }

  void on_listed(std::optional<mcp::Catalog> listed) override {
    catalog = std::move(listed);
    if (!catalog) {
      events.emplace_back("not listed");
      return;
    }
    std::string event = "listed ";
    for (const mcp::Tool& tool : catalog->list.tools) event += tool.name;
    events.push_back(event + (catalog->list.cut_short.empty() ? "" : ", but ") +
                     catalog->list.cut_short);
  }
  void on_failed(Failure& failure) override {
    events.push_back(fmt::format("{}: {}", name_of(failure.kind), describe_cause(failure)));
    failure.next = "It will be started again.";
  }
  void on_ended(const Failure& how) override {
    client.reset();
    events.push_back("ended: " + how.reason);
  }

  Client::Options options{.startup_timeout = std::chrono::seconds(120)};
  Strings events;
  std::optional<mcp::Catalog> catalog;
  std::optional<Client> client;
};

}  // namespace mcpkeep::client
