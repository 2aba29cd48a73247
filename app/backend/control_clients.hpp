// The daemons and each `serve` of this user, for the commands that look at them or steer them. What
// goes wrong is told on stderr as it happens.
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

  std::vector<daemon::ControlClient>& lines() { return lines_; }

  // `each` gets the objects before the last. False if the request has failed.
  bool ask(daemon::ControlClient& line, std::string request,
           const std::function<void(json::View)>& each);
  bool take_last(json::View last);
  // Has all do that to a server, and returns how many processes it came to.
  std::size_t steer(std::string_view verb, const std::string& server);

  bool has_failed() const { return has_failed_; }
  // The exit code. It complains if nothing is running, or none has the server.
  int conclude(const std::optional<std::string>& server) const;

 private:
  std::vector<daemon::ControlClient> lines_;
  bool has_failed_ = false;
  bool has_found_ = false;
  std::size_t processes_ = 0;
  std::set<std::string> names_;
};

// "The daemon (process 7)".
std::string title_of(const daemon::ControlClient& line);

}  // namespace mcpkeep::app
