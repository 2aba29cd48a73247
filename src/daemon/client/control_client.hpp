// A visitor's end of a connection to a desk, and the ways to get one. All of it blocks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/protocol.hpp"
#include "os/io/local_sockets.hpp"

namespace mcpkeep::daemon {

// The daemon reads a visitor's config before it answers, and that may be large.
inline constexpr Duration config_timeout{15'000};

// Why there is no line, as a clause about the other side.
struct ConnectError {
  bool is_gone;  // nobody is there, or it has just left
  std::string reason;
};

class ControlClient {
 public:
  // What the visit is for decides whom it can be made to.
  enum class Purpose {
    control,
    running,  // servers will run there on our behalf, so its surroundings must be ours
  };

  // Checks who is at the other end, and waits for its greeting.
  static Result<ControlClient, ConnectError> open(Fd socket, Purpose purpose);

  Role role() const { return role_; }
  int pid() const { return pid_; }
  const std::string& version() const { return version_; }

  // False if the other side has gone.
  bool send(std::string line);
  // The next object. Nothing at the end of input, or of the patience.
  std::optional<json::Text> receive(std::optional<Duration> patience);
  bool has_ended() const { return has_ended_; }

  int fd() const { return socket_.get(); }
  // For going on in the loop: the socket, and what has been read beyond the last object.
  std::pair<Fd, std::string> release() { return {std::move(socket_), unread_.substr(start_)}; }
  // The descriptors that have come with the objects.
  std::vector<Fd> take_handed() { return std::move(handed_); }

 private:
  explicit ControlClient(Fd socket) : socket_(std::move(socket)) {}

  Fd socket_;
  std::string unread_;
  std::vector<Fd> handed_;
  std::size_t start_ = 0;
  std::size_t searched_ = 0;
  bool has_ended_ = false;
  Role role_ = Role::daemon;
  int pid_ = 0;
  std::string version_;
};

// To this build's daemon, if it is running.
Result<ControlClient, ConnectError> running_daemon(const Environment& environment);
// The same, but it is started if need be. Of many that try at once, one starts it.
Result<ControlClient, ConnectError> started_daemon(const Environment& environment);
// To a new one that has no socket, and serves this line alone.
Result<ControlClient, ConnectError> private_daemon(const Environment& environment);

// The variable by which a daemon is told what its handed descriptor is.
inline constexpr std::string_view handover_variable = "MCPKEEP_HANDOVER";
inline constexpr std::string_view handover_of_lock = "lock";
inline constexpr std::string_view handover_of_client = "client";

// To every daemon and `serve` of this user, of whatever release.
struct Lines {
  std::vector<ControlClient> open;
  std::vector<std::string> problems;  // with those that are there and cannot be used
};
Lines all_control_sockets(const Environment& environment);

}  // namespace mcpkeep::daemon
