// A client's end of a connection to a ControlServer, and the ways to get one. All of it blocks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/protocol.hpp"
#include "os/io/local_sockets.hpp"

namespace mcpkeep::daemon {

// The daemon reads a client's config before it answers, and that may be large.
inline constexpr Duration config_timeout{15'000};

// Why there is no connection, as a clause about the other side.
struct ConnectError {
  bool is_gone;  // nobody is there, or it has just left
  std::string reason;
};

class ControlClient {
 public:
  // The purpose decides how strictly the other side is checked.
  enum class Purpose {
    control,
    running,  // servers will run there on our behalf, so its restrictions must be ours
  };

  // Checks who is at the other end, and waits for its greeting.
  static Result<ControlClient, ConnectError> open(Fd socket, Purpose purpose);

  Role role() const { return role_; }
  int pid() const { return pid_; }
  const std::string& version() const { return version_; }

  // False if the other side has gone.
  bool send(std::string line);
  // The next object, or nothing at the end of input or after the timeout.
  std::optional<json::Text> receive(std::optional<Duration> timeout);
  bool has_ended() const { return has_ended_; }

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

// Connects to this build's daemon, if it is running.
Result<ControlClient, ConnectError> running_daemon(const Environment& environment);
// The same, but it is started if need be. Of many that try at once, one starts it.
Result<ControlClient, ConnectError> started_daemon(const Environment& environment);
// Starts a daemon that has no socket, and serves this connection alone.
Result<ControlClient, ConnectError> private_daemon(const Environment& environment);

// The variable by which a daemon is told what its handed descriptor is.
inline constexpr std::string_view handover_variable = "MCPKEEP_HANDOVER";
inline constexpr std::string_view handover_of_lock = "lock";
inline constexpr std::string_view handover_of_client = "client";

// Connections to every daemon and `serve` of this user, of whatever release.
struct ControlSockets {
  std::vector<ControlClient> open;
  std::vector<std::string> problems;  // with those that are there and cannot be used
};
ControlSockets all_control_sockets(const Environment& environment);

}  // namespace mcpkeep::daemon
