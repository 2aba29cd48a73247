// `mcpkeep restart SERVER` and `mcpkeep stop SERVER`.
#include <set>

#include "daemon/server/control_server.hpp"
#include "daemon/server/handlers.hpp"
#include "gateway/server_control.hpp"

namespace mcpkeep::daemon {
namespace {

class Order final : public ControlHandler {
 public:
  Order(ControlConnection& connection, std::string server)
      : connection_(connection),
        host_(connection.control_server().host()),
        server_(std::move(server)),
        control_(host_.pool(), host_.context().clock) {}

  void stop() {
    if (const auto groups = named(); !groups.empty()) control_.stop(groups, reporter());
  }

  // A server that was rebuilt is started as the new build. The worker keeps order, so the views
  // have looked by the time that it answers us.
  void restart() {
    for (runtime::ReloadingGateway* view : connection_.control_server().views) {
      if (view->gateway().server_named(server_)) view->look_for_builds([] {});
    }
    host_.worker().run([] { return true; }, alive_.guard([this](bool) {
      if (const auto groups = named(); !groups.empty()) control_.restart(groups, reporter());
    }));
  }

 private:
  // Finishes the visit if there is none.
  std::vector<pool::ServerGroup*> named() {
    std::vector<pool::ServerGroup*> groups = host_.pool().groups_named(server_);
    if (groups.empty()) finish_unknown(connection_, server_);
    return groups;
  }

  gateway::ServerControl::Done reporter() {
    return [this](std::size_t count, std::optional<Failure> failure) {
      if (!failure) return connection_.finish(fmt::format(R"("found":1,"processes":{})", count));
      failure->server = server_;
      connection_.refuse(describe_cause(*failure));
    };
  }

  ControlConnection& connection_;
  runtime::Runtime& host_;
  std::string server_;
  gateway::ServerControl control_;
  Alive alive_;
};

}  // namespace

void restart_server(ControlConnection& connection, json::View request) {
  connection.begin<Order>(request["server"].string()).restart();
}

void stop_server(ControlConnection& connection, json::View request) {
  connection.begin<Order>(request["server"].string()).stop();
}

void finish_unknown(ControlConnection& connection, const std::string& name) {
  for (runtime::ReloadingGateway* view : connection.control_server().views) {
    if (const auto server = view->gateway().server_named(name))
      return connection.refuse(describe_cause((*server)->unusable()));
  }
  std::set<std::string> names;
  for (const pool::ServerGroup* group : connection.control_server().host().pool().groups())
    names.insert(group->server().name);
  json::Writer out;
  out.begin_array();
  for (const std::string& known : names) out.string(known);
  connection.finish(R"("found":0,"names":)" + out.end_array().take());
}

}  // namespace mcpkeep::daemon
