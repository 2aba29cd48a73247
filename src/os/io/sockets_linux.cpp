#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "os/io/sockets.hpp"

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
  Fd socket = open_socket(address.any.sa_family, SOCK_STREAM, 0);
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

std::optional<IpAddress> parse_ip_address(std::string_view text) {
  const std::string terminated(text);
  IpAddress address{};
  if (::inet_pton(AF_INET6, terminated.c_str(), address.data()) == 1) return address;
  in_addr v4{};
  if (::inet_aton(terminated.c_str(), &v4) == 0) return std::nullopt;
  address[10] = address[11] = 0xff;
  std::memcpy(&address[12], &v4, sizeof v4);
  return address;
}

Fd open_socket(int family, int type, int protocol) {
  return Fd(::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol));
}

std::string host_of(const void* address, unsigned size) {
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(static_cast<const sockaddr*>(address), size, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
  return text.data();
}

std::optional<int> local_port_of(int socket) {
  Address address{.v6 = {}};
  socklen_t size = sizeof address;
  if (::getsockname(socket, &address.any, &size) != 0) return std::nullopt;
  return ntohs(address.port());
}

std::vector<int> shut_down_readable(const std::vector<int>& sockets) {
  std::vector<pollfd> polled;
  polled.reserve(sockets.size());
  for (const int socket : sockets) polled.push_back({socket, POLLIN, 0});
  std::vector<int> shut;
  if (polled.empty() || ::poll(polled.data(), polled.size(), 0) <= 0) return shut;
  for (const pollfd& each : polled) {
    if (each.revents == 0) continue;
    ::shutdown(each.fd, SHUT_RDWR);
    std::array<char, 4096> unread;
    while (::recv(each.fd, unread.data(), unread.size(), MSG_DONTWAIT) > 0) continue;
    shut.push_back(each.fd);
  }
  return shut;
}

}  // namespace mcpkeep::io
