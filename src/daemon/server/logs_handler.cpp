// What `mcpkeep logs` shows.
#include "daemon/server/control_server.hpp"
#include "daemon/server/handlers.hpp"
#include "gateway/log_feed.hpp"

namespace mcpkeep::daemon {
namespace {

class LogsHandler final : public ControlHandler {
 public:
  LogsHandler(ControlConnection& connection, std::string server)
      : connection_(connection),
        server_(std::move(server)),
        feed_(connection.control_server().runtime().supervisor(), server_,
              [&connection](const std::string& name, const gateway::LogEntry& entry) {
                connection.send(gateway::log_entry_json(name, entry));
              }) {}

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
  connection.begin<LogsHandler>(request["server"].string()).begin(request["follow"].is_true());
}

}  // namespace mcpkeep::daemon
