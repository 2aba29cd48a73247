#include "os/io/sockets.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace mcpkeep::io {
namespace {

union Address {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;

  bool is_v4() const { return any.sa_family == AF_INET; }
  socklen_t size() const { return is_v4() ? sizeof v4 : sizeof v6; }
  in_port_t& port() { return is_v4() ? v4.sin_port : v6.sin6_port; }
  bool is_loopback() const {
    return is_v4() ? ntohl(v4.sin_addr.s_addr) >> 24 == 127 : IN6_IS_ADDR_LOOPBACK(&v6.sin6_addr);
  }
  bool operator==(const Address& other) const {
    return size() == other.size() && std::memcmp(&any, &other.any, size()) == 0;
  }
};

Result<std::vector<Address>, BindError> resolve(std::string host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), nullptr, &hints, &found)) {
    return BindError{BindError::Kind::bad_host, ::gai_strerror(error)};
  }
  std::vector<Address> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    Address address{.v6 = {}};
    std::memcpy(&address, entry->ai_addr, std::min<std::size_t>(entry->ai_addrlen, sizeof address));
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(address);
  }
  ::freeaddrinfo(found);
  return addresses;
}

// Sets the address's port to the one that was bound.
Result<Fd, int> listen_at(Address& address) {
  Fd socket(::socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return errno;
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // connections inherit it
  socklen_t size = address.size();
  if (::bind(socket.get(), &address.any, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), &address.any, &size) != 0) {
    return errno;
  }
  return socket;
}

}  // namespace

Result<Bound, BindError> listen_on(const std::string& host, std::uint16_t port, Reach reach) {
  auto addresses = resolve(host);
  if (!addresses) return addresses.error();
  Bound bound{.port = port};
  for (const Address& address : *addresses) bound.loopback_only &= address.is_loopback();
  if (reach == Reach::loopback && !bound.loopback_only)
    return BindError{BindError::Kind::not_loopback};

  int error = EADDRNOTAVAIL;
  for (Address& address : *addresses) {
    address.port() = htons(bound.port);
    auto socket = listen_at(address);
    if (socket) {
      bound.port = ntohs(address.port());
      bound.sockets.push_back(std::move(*socket));
      continue;
    }
    error = socket.error();
    if (error == EADDRINUSE) return BindError{BindError::Kind::port_in_use, errno_text(error)};
  }
  // `localhost` may name ::1 on a machine without IPv6.
  if (bound.sockets.empty()) return BindError{BindError::Kind::other, errno_text(error)};
  return bound;
}

Result<Fd, int> accept_from(int socket) {
  Fd connection(::accept4(socket, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!connection) return errno;
  return connection;
}

void finish_writing(int socket) {
  ::shutdown(socket, SHUT_WR);
}

Fd spare_descriptor() {
  return Fd(::open("/dev/null", O_RDONLY | O_CLOEXEC));
}

}  // namespace mcpkeep::io
