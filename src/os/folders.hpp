// Where mcpkeep keeps a user's files, by the XDG conventions. Each ends in "/mcpkeep", need not
// exist, and is empty if the environment names no home.
#pragma once

#include <string>

#include "base/launch.hpp"

namespace mcpkeep {

// The user's own config, and the API keys.
std::string config_folder(const Environment& environment);
// What must not be lost: logins, pins, backups. Also the daemon's log.
std::string state_folder(const Environment& environment);
// What can be deleted at any time.
std::string cache_folder(const Environment& environment);

// The sockets. Without a runtime folder they are below the state folder, by host name, as a home
// may be shared between machines.
std::string socket_folder(const Environment& environment);

// That folder for a process that is given nothing but HOME. Every client can find it, so a daemon
// that listens elsewhere records there where that is.
std::string home_socket_folder(const Environment& environment);
// Returns 0 or an errno value.
int record_socket_folder(const Environment& environment, const std::string& folder);
// Empty if there is no record, or its folder is not ours.
std::string recorded_socket_folder(const Environment& environment);

}  // namespace mcpkeep
