#include "front/admin/server_routes.hpp"

#include "front/tools/pending.hpp"
#include "gateway/catalog_wait.hpp"
#include "gateway/log_feed.hpp"
#include "gateway/server_control.hpp"
#include "json/write.hpp"

namespace mcpkeep::front {
namespace {

http::Response cannot_run(const Failure& failure) {
  return http::error_response(503, describe_cause(failure));
}

class PendingTools final : public http::Pending {
 public:
  explicit PendingTools(const ServerRequest& asked)
      : link_(asked.caller.link(asked.server)),
        exchange_(asked.exchange),
        catalog_wait_(asked.gateway.context()) {}

  void begin(bool may_start) {
    using Need = pool::Instance::Need;
    catalog_wait_.start(link_.caller(), {&link_.server()}, may_start ? Need::catalog : Need::cached,
                        gateway::CatalogWait::Timeout::unlimited,
                        [this] { exchange_.respond(response()); });
  }

 private:
  http::Response response() {
    if (const auto failures = catalog_wait_.failures(); !failures.empty())
      return cannot_run(link_.caller().fit_to_see(failures.front()));
    const gateway::VisibleCatalog& offer = link_.offer();
    if (!offer.catalog()) return {200, R"({"tools":null})"};
    json::Writer out;
    out.begin_object().key("tools").begin_array();
    for (const gateway::VisibleTool& offered : offer.tools()) {
      out.begin_object().key("tool").string(offered.name);
      out.key("definition").value(offered.item->definition.view()).end_object();
    }
    return {200, out.end_array().end_object().take()};
  }

  gateway::Link& link_;
  http::Exchange& exchange_;
  gateway::CatalogWait catalog_wait_;
};

class PendingLogs final : public http::Pending {
 public:
  explicit PendingLogs(const ServerRequest& asked)
      : exchange_(asked.exchange),
        feed_(asked.gateway.pool(), asked.server.name(),
              [this](const std::string& record) { exchange_.send("data: " + record + "\n\n"); }) {}

  void begin() {
    exchange_.begin_stream(
        {200, {}, "text/event-stream", "Cache-Control: no-store\r\nX-Accel-Buffering: no\r\n"});
    feed_.replay();
    feed_.follow([this] { return exchange_.unsent(); });
  }

  void on_end_of_input() override { exchange_.end_stream(); }
  void on_shutdown() override { exchange_.end_stream(); }

 private:
  http::Exchange& exchange_;
  gateway::LogFeed feed_;
};

class PendingOrder final : public http::Pending {
 public:
  explicit PendingOrder(const ServerRequest& asked)
      : gateway_(asked.gateway),
        server_(asked.server),
        link_(asked.caller.link(asked.server)),
        exchange_(asked.exchange),
        control_(gateway_.pool(), gateway_.context().clock) {}

  // A server that was rebuilt is started as the new build.
  void restart() {
    auto then = alive_.guard([this] { steer(&gateway::ServerControl::restart); });
    gateway_.before_greeting ? gateway_.before_greeting(then) : then();
  }

  void stop() { steer(&gateway::ServerControl::stop); }

 private:
  void steer(decltype(&gateway::ServerControl::stop) order) {
    if (server_.group() == nullptr) return exchange_.respond(cannot_run(server_.unusable()));
    // Without an entry, a restart would start one that belongs to no key, and so serves nobody.
    link_.assign();
    const auto groups = gateway_.pool().groups_named(server_.name());
    (control_.*order)(groups, [this](std::size_t count, std::optional<Failure> failure) {
      if (!failure) return exchange_.respond({200, fmt::format(R"({{"processes":{}}})", count)});
      failure->server = server_.name();
      exchange_.respond(cannot_run(*failure));
    });
  }

  gateway::Gateway& gateway_;
  gateway::Server& server_;
  gateway::Link& link_;
  http::Exchange& exchange_;
  gateway::ServerControl control_;
  Alive alive_;
};

}  // namespace

void answer_with_tools(const ServerRequest& asked) {
  keep_new<PendingTools>(asked.exchange, asked).begin(asked.http.has_switch("start"));
}

void answer_with_logs(const ServerRequest& asked) {
  if (asked.http.has_switch("follow") && asked.http.method != "HEAD")
    return keep_new<PendingLogs>(asked.exchange, asked).begin();
  json::Writer out;
  out.begin_array();
  gateway::LogFeed(asked.gateway.pool(), asked.server.name(), [&out](const std::string& record) {
    out.value(json::View::trusted(record));
  }).replay();
  asked.exchange.respond({200, out.end_array().take()});
}

void answer_by_restart(const ServerRequest& asked) {
  keep_new<PendingOrder>(asked.exchange, asked).restart();
}

void answer_by_stop(const ServerRequest& asked) {
  keep_new<PendingOrder>(asked.exchange, asked).stop();
}

}  // namespace mcpkeep::front
