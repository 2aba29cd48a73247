#include "daemon/client/control_client.hpp"

#include <algorithm>
#include <cerrno>

#include "base/text.hpp"
#include "json/scan.hpp"
#include "os/file.hpp"
#include "os/folders.hpp"
#include "os/io/signals.hpp"
#include "os/process/own_program.hpp"
#include "os/process/restrictions.hpp"

namespace mcpkeep::daemon {
namespace {

using IfMissing = io::SocketFolder::IfMissing;

// Editors give a server half a minute to start, and serving by ourselves must fit in that too.
constexpr Duration greeting_timeout{10'000};
constexpr Duration start_timeout{10'000};

// A daemon outlives its first client, whose secrets it is not to keep.
Environment environment_for_daemon(const Environment& ours, std::string_view handover) {
  constexpr std::string_view needed[] = {"HOME", "TMPDIR", "TZ", "LD_LIBRARY_PATH"};
  Environment chosen{{std::string(handover_variable), std::string(handover)}};
  for (const auto& [name, value] : ours) {
    const bool is_folder =
        name == "XDG_RUNTIME_DIR" || (name.starts_with("XDG_") && name.ends_with("_HOME"));
    if (is_folder || name.ends_with("SAN_OPTIONS") || std::ranges::count(needed, name) > 0)
      chosen.emplace(name, value);
  }
  return chosen;
}

std::optional<ConnectError> start_daemon(const Environment& environment, std::string_view handover,
                                         const Fd& handed) {
  const int error = process::run_detached(
      {"mcpkeep", "daemon"}, environment_for_daemon(environment, handover), handed.get());
  if (error == 0) return std::nullopt;
  return ConnectError{false, "it cannot be started: " + errno_text(error)};
}

Result<ControlClient, ConnectError> connect_to(const io::SocketFolder& folder,
                                               const std::string& name,
                                               ControlClient::Purpose purpose) {
  auto socket = folder.connect(name);
  if (socket) return ControlClient::open(std::move(*socket), purpose);
  const bool is_gone = socket.error() == ENOENT || socket.error() == ECONNREFUSED;
  return ConnectError{is_gone,
                      is_gone ? "it is not running" : "its socket: " + errno_text(socket.error())};
}

ConnectError trouble_with(const std::string& folder, int error) {
  if (folder.empty()) return {false, "neither XDG_RUNTIME_DIR nor HOME is set"};
  return {error == ENOENT, fmt::format("its folder {}: {}", quote(folder), errno_text(error))};
}

// Agents pass on different parts of their environment, so the client that started the daemon may
// have had another folder for sockets than ours.
std::vector<std::string> other_socket_folders(const Environment& environment) {
  std::vector<std::string> paths = {recorded_socket_folder(environment),
                                    home_socket_folder(environment)};
  std::erase(paths, "");
  std::erase(paths, socket_folder(environment));
  return paths;
}

// A daemon that turns us away does not count: a client in a sandbox may have a daemon of its own.
std::optional<ControlClient> daemon_in_other_folder(const Environment& environment) {
  for (const std::string& path : other_socket_folders(environment)) {
    const auto folder = io::SocketFolder::open(path, IfMissing::fail);
    if (!folder) continue;
    if (auto client = connect_to(*folder, daemon_socket_name(), ControlClient::Purpose::running))
      return std::move(*client);
  }
  return std::nullopt;
}

// The lock that clients with different folders for sockets have in common. A client whose own
// folder that is, or whose home cannot be written, goes without.
Fd lock_in_home(const Environment& environment) {
  const std::string path = home_socket_folder(environment);
  if (path == socket_folder(environment)) return {};
  const auto folder = io::SocketFolder::open(path, IfMissing::create);
  if (!folder) return {};
  auto lock = folder->lock(start_timeout);
  return lock ? std::move(*lock) : Fd();
}

void add_control_sockets_in(const std::string& path, ControlSockets& found) {
  const auto folder = io::SocketFolder::open(path, IfMissing::fail);
  if (!folder) {
    if (folder.error() != ENOENT)
      found.problems.push_back(trouble_with(path, folder.error()).reason);
    return;
  }
  for (const std::string& name : folder->names()) {
    if (!role_of_socket(name)) continue;
    auto client = connect_to(*folder, name, ControlClient::Purpose::control);
    if (client) {
      // Two paths may lead to one folder.
      if (std::ranges::count(found.open, client->pid(), &ControlClient::pid) == 0)
        found.open.push_back(std::move(*client));
    } else if (!client.error().is_gone) {
      found.problems.push_back(fmt::format("{}: {}", printable_line(name), client.error().reason));
    } else if (const auto lock = folder->lock(Duration::zero()); lock && !folder->connect(name)) {
      folder->remove(name);
    }
  }
}

}  // namespace

Result<ControlClient, ConnectError> ControlClient::open(Fd socket, Purpose purpose) {
  const io::LocalPeer peer = io::peer_of(socket.get());
  if (!peer.is_our_user) return ConnectError{false, "it is another user's"};
  ControlClient client(std::move(socket));
  const auto greeting = client.receive(greeting_timeout);
  if (!greeting) return ConnectError{client.has_ended_, "it does not answer"};
  const json::View said = greeting->view();
  if (said["refused"]) return ConnectError{false, printable_line(said["refused"].string())};
  if (said["protocol"].integer() != protocol_version)
    return ConnectError{false, "it is of a release that this one cannot speak to"};
  if (purpose == Purpose::running) {
    const auto ours = process::own_restrictions();
    const auto theirs = process::restrictions_of(peer.pid);
    if (!ours || !theirs)
      return ConnectError{
          false,
          "it cannot be looked at in /proc: it is in other namespaces, or this process "
          "is out of descriptors"};
    std::string_view escape = escape_between(*ours, *theirs);
    if (escape.empty()) escape = escape_between(*theirs, *ours);
    if (!escape.empty())
      return ConnectError{false, fmt::format("it and this process differ in their {}", escape)};
  }
  client.role_ = said["role"].equals("serve") ? Role::serve : Role::daemon;
  client.pid_ = static_cast<int>(said["pid"].integer().value_or(0));
  client.version_ = said["version"].string();
  return client;
}

bool ControlClient::send(std::string line) {
  const io::WithoutSigpipe quiet;
  return write_blocking(socket_.get(), line += '\n') == 0;
}

std::optional<json::Text> ControlClient::receive(std::optional<Duration> timeout) {
  constexpr std::size_t deepest = 10'016;
  const Time deadline = timeout ? std::chrono::steady_clock::now() + *timeout : Time::max();
  while (!has_ended_) {
    if (const std::size_t end = unread_.find('\n', searched_); end != std::string::npos) {
      const auto scanned =
          json::scan(std::string_view(unread_).substr(start_, end - start_), deepest);
      start_ = searched_ = end + 1;
      if (scanned) return json::Text(scanned->value);
      break;
    }
    unread_.erase(0, std::exchange(start_, 0));
    searched_ = unread_.size();
    const io::Received received = io::receive(socket_.get(), deadline, unread_, handed_);
    if (received == io::Received::nothing_in_time) return std::nullopt;
    if (received == io::Received::end) break;
  }
  has_ended_ = true;
  return std::nullopt;
}

Result<ControlClient, ConnectError> running_daemon(const Environment& environment) {
  const std::string path = socket_folder(environment);
  const auto folder = io::SocketFolder::open(path, IfMissing::fail);
  auto client = folder ? connect_to(*folder, daemon_socket_name(), ControlClient::Purpose::running)
                       : trouble_with(path, folder.error());
  if (client || !client.error().is_gone) return client;
  if (auto other = daemon_in_other_folder(environment)) return std::move(*other);
  return client;
}

Result<ControlClient, ConnectError> started_daemon(const Environment& environment) {
  if (auto client = running_daemon(environment); client || !client.error().is_gone) return client;
  const std::string path = socket_folder(environment);
  const auto folder = io::SocketFolder::open(path, IfMissing::create);
  if (!folder) return trouble_with(path, folder.error());
  const std::string name = daemon_socket_name();

  // The daemon is handed the lock, and lets go of it once it listens.
  Fd common_lock = lock_in_home(environment);
  auto lock = folder->lock(start_timeout);
  if (lock && !folder->connect(name)) {
    if (auto other = daemon_in_other_folder(environment)) return std::move(*other);
    if (auto trouble = start_daemon(environment, handover_of_lock, *lock)) return *trouble;
    lock->reset();
    lock = folder->lock(start_timeout);
  }
  if (!lock) return trouble_with(path, lock.error());
  lock->reset();
  common_lock.reset();
  return connect_to(*folder, name, ControlClient::Purpose::running);
}

Result<ControlClient, ConnectError> private_daemon(const Environment& environment) {
  auto ends = io::socket_pair();
  if (!ends) return ConnectError{false, "it cannot be started: " + errno_text(ends.error())};
  if (auto trouble = start_daemon(environment, handover_of_client, ends->second)) return *trouble;
  ends->second.reset();
  return ControlClient::open(std::move(ends->first), ControlClient::Purpose::running);
}

ControlSockets all_control_sockets(const Environment& environment) {
  ControlSockets found;
  add_control_sockets_in(socket_folder(environment), found);
  for (const std::string& path : other_socket_folders(environment)) {
    if (io::SocketFolder::open(path, IfMissing::fail)) add_control_sockets_in(path, found);
  }
  return found;
}

}  // namespace mcpkeep::daemon
