// `mcpkeep restart SERVER` and `mcpkeep stop SERVER`.
#include <set>

#include "daemon/server/control_server.hpp"
#include "daemon/server/handlers.hpp"
#include "gateway/server_control.hpp"

namespace mcpkeep::daemon {
namespace {

class Order final : public Errand {
 public:
  Order(Visit& visit, std::string server)
      : visit_(visit),
        host_(visit.desk().host()),
        server_(std::move(server)),
        steering_(host_.pool(), host_.context().clock) {}

  void stop() {
    if (const auto families = named(); !families.empty()) steering_.stop(families, reporter());
  }

  // A server that was rebuilt is started as the new build. The worker keeps order, so the views
  // have looked by the time that it answers us.
  void restart() {
    for (runtime::View* view : visit_.desk().views) {
      if (view->gateway().server_named(server_)) view->look_for_builds([] {});
    }
    host_.worker().run([] { return true; }, alive_.guard([this](bool) {
      if (const auto families = named(); !families.empty()) steering_.restart(families, reporter());
    }));
  }

 private:
  // Finishes the visit if there is none.
  std::vector<pool::Family*> named() {
    std::vector<pool::Family*> families = host_.pool().families_named(server_);
    if (families.empty()) finish_unknown(visit_, server_);
    return families;
  }

  gateway::Steering::Done reporter() {
    return [this](std::size_t count, std::optional<Failure> failure) {
      if (!failure) return visit_.finish(fmt::format(R"("found":1,"processes":{})", count));
      failure->server = server_;
      visit_.refuse(describe_cause(*failure));
    };
  }

  Visit& visit_;
  runtime::Host& host_;
  std::string server_;
  gateway::Steering steering_;
  Alive alive_;
};

}  // namespace

void restart_server(Visit& visit, json::View request) {
  visit.begin<Order>(request["server"].string()).restart();
}

void stop_server(Visit& visit, json::View request) {
  visit.begin<Order>(request["server"].string()).stop();
}

void finish_unknown(Visit& visit, const std::string& name) {
  for (runtime::View* view : visit.desk().views) {
    if (const auto server = view->gateway().server_named(name))
      return visit.refuse(describe_cause((*server)->unusable()));
  }
  std::set<std::string> names;
  for (const pool::Family* family : visit.desk().host().pool().families())
    names.insert(family->server().name);
  json::Writer out;
  out.begin_array();
  for (const std::string& known : names) out.string(known);
  visit.finish(R"("found":0,"names":)" + out.end_array().take());
}

}  // namespace mcpkeep::daemon
