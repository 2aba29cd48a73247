// Listening for TCP connections.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "os/fd.hpp"

namespace mcpkeep::io {

// Sockets for every address of a host name, all on one port.
struct Bound {
  std::vector<Fd> sockets;
  std::uint16_t port = 0;
  bool loopback_only = true;
};

enum class Reach { loopback, anywhere };

struct BindError {
  enum class Kind { bad_host, not_loopback, port_in_use, other };
  Kind kind;
  std::string detail;  // the system's words
};

// Port 0 takes any that is free. It may block to resolve the name.
Result<Bound, BindError> listen_on(const std::string& host, std::uint16_t port, Reach reach);

// A non-blocking connection, or an errno value.
Result<Fd, int> accept_from(int socket);

// The peer reads the end of input after all that has been written.
void finish_writing(int socket);

// Holds a descriptor's place, to be given up when there is no other.
Fd spare_descriptor();

}  // namespace mcpkeep::io
