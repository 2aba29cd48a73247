// What `mcpkeep logs` shows.
#include "daemon/server/control_server.hpp"
#include "daemon/server/handlers.hpp"
#include "gateway/log_feed.hpp"

namespace mcpkeep::daemon {
namespace {

class Reader final : public ControlHandler {
 public:
  Reader(ControlConnection& connection, std::string server)
      : connection_(connection),
        server_(std::move(server)),
        feed_(connection.control_server().host().pool(), server_,
              [&connection](std::string record) { connection.send(std::move(record)); }) {}

  void begin(bool follows) {
    const std::size_t found = feed_.replay();
    if (found == 0 && !server_.empty()) return finish_unknown(connection_, server_);
    if (!follows) return connection_.finish(fmt::format(R"("found":{})", found));
    feed_.follow([this] { return connection_.unsent(); });
  }

 private:
  ControlConnection& connection_;
  std::string server_;
  gateway::LogFeed feed_;
};

}  // namespace

void report_logs(ControlConnection& connection, json::View request) {
  connection.begin<Reader>(request["server"].string()).begin(request["follow"].is_true());
}

}  // namespace mcpkeep::daemon
