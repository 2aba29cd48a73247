// A connection without a client around it, and a caller that writes down how its calls end.
#pragma once

#include <string>
#include <vector>

#include "client/connection.hpp"
#include "client/fake_transport.hpp"

namespace mcpkeep::client {

using Strings = std::vector<std::string>;

struct Caller {
  explicit Caller(fake::World& world, std::string params = "{}") : call(world.clock, world.budget) {
    call.request = {"tools/call", std::move(params)};
  }

  void start(Connection& connection) {
    connection.start(call, [this](const Outcome& outcome) {
      endings.push_back(outcome ? std::string(outcome->text())
                                : fmt::format("{}: {}", name_of(outcome.error().kind),
                                              describe(outcome.error())));
      if (then) then();
    });
  }

  Strings endings;
  std::function<void()> then;
  Call call;
};

struct BareConnection : fake::World, Connection::Listener {
  explicit BareConnection(const Limits& chosen = {}, Connection::Options options = {})
      : World(chosen), connection(context, std::move(options), dial(), *this), server(last()) {}

  void on_notification(json::View method, json::View params) override {
    events.push_back(fmt::format("{} {}", method.string(), params.text()));
  }
  void on_unmatched_reply(const wire::Message& reply) override {
    events.push_back(fmt::format("unmatched {}", reply.id.text()));
  }
  void on_closed(Failure&) override { events.emplace_back("closed"); }

  Strings events;
  Connection connection;
  fake::Process& server;
};

}  // namespace mcpkeep::client
