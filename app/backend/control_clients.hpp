// The connections to this user's daemons and to each `serve`, for the commands that inspect or
// control them. Problems are printed on stderr as they happen.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "cli/command.hpp"
#include "daemon/client/control_client.hpp"

namespace mcpkeep::app {

class ControlClients {
 public:
  explicit ControlClients(const Invocation& invocation);

  std::vector<daemon::ControlClient>& clients() { return clients_; }

  // Calls `each` for every object of the reply but the last. Returns false if the request failed.
  bool ask(daemon::ControlClient& client, std::string request,
           const std::function<void(json::View)>& each);
  bool take_last(json::View last);
  // Sends the request `verb` for a server on every connection, and returns how many processes it
  // affected.
  std::size_t send_to_all(std::string_view verb, const std::string& server);

  bool has_failed() const { return has_failed_; }
  // Returns the exit code. It prints an error if nothing is running, or if no process has the
  // server.
  int conclude(const std::optional<std::string>& server) const;

 private:
  std::vector<daemon::ControlClient> clients_;
  bool has_failed_ = false;
  bool has_found_ = false;
  std::size_t processes_ = 0;
  std::set<std::string> names_;
};

// "The daemon (process 7)".
std::string title_of(const daemon::ControlClient& client);

}  // namespace mcpkeep::app
