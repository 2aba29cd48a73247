// What `mcpkeep logs` shows.
#include "daemon/server/control_server.hpp"
#include "daemon/server/handlers.hpp"
#include "gateway/log_feed.hpp"

namespace mcpkeep::daemon {
namespace {

class Reader final : public Errand {
 public:
  Reader(Visit& visit, std::string server)
      : visit_(visit),
        server_(std::move(server)),
        feed_(visit.desk().host().pool(), server_,
              [&visit](std::string record) { visit.send(std::move(record)); }) {}

  void begin(bool follows) {
    const std::size_t found = feed_.replay();
    if (found == 0 && !server_.empty()) return finish_unknown(visit_, server_);
    if (!follows) return visit_.finish(fmt::format(R"("found":{})", found));
    feed_.follow([this] { return visit_.unsent(); });
  }

 private:
  Visit& visit_;
  std::string server_;
  gateway::LogFeed feed_;
};

}  // namespace

void report_logs(Visit& visit, json::View request) {
  visit.begin<Reader>(request["server"].string()).begin(request["follow"].is_true());
}

}  // namespace mcpkeep::daemon
