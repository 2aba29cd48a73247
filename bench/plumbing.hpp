// The system calls and the HTTP framing that the benchmark's programs share. Any failure ends the
// program, since a figure measured around a fault means nothing.
#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "os/fd.hpp"

namespace mcpkeep::bench {

[[noreturn]] inline void die(const std::string& why) {
  std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, why.c_str());
  std::_Exit(1);
}

template <typename T>
T must(T result, const char* call) {
  if (result < 0) die(std::string(call) + ": " + errno_text(errno));
  return result;
}

inline std::size_t number(std::string_view text) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    die("expected a whole number, not \"" + std::string(text) + '"');
  }
  return value;
}

// One read, appended. False at the end of the stream.
inline bool read_more(int fd, std::string& into) {
  std::array<char, 64 * 1024> chunk;
  const ssize_t count = ::read(fd, chunk.data(), chunk.size());
  if (count <= 0) return false;
  into.append(chunk.data(), count);
  return true;
}

inline void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty())
    bytes.remove_prefix(must(::write(fd, bytes.data(), bytes.size()), "write"));
}

inline sockaddr_in loopback(std::size_t port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

inline void send_without_delay(int socket) {
  const int on = 1;
  must(::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
}

inline void watch(int epoll, int fd, int tag) {
  epoll_event event{.events = EPOLLIN, .data = {.fd = tag}};
  must(::epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

// The body of the HTTP message that `bytes` starts with, once all of it is there.
inline std::optional<std::string_view> http_body(std::string_view bytes) {
  constexpr std::string_view name = "content-length: ";
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  std::optional<std::size_t> length;
  std::string_view rest = bytes;
  for (;;) {
    const std::size_t end = rest.find("\r\n");
    if (end == std::string_view::npos) return std::nullopt;
    const std::string_view line = rest.substr(0, end);
    rest.remove_prefix(end + 2);
    if (line.empty()) break;
    if (std::ranges::equal(line.substr(0, name.size()), name, {}, lower)) {
      length = number(line.substr(name.size()));
    }
  }
  if (!length) die("a message has no Content-Length: " + std::string(bytes.substr(0, 500)));
  if (rest.size() < *length) return std::nullopt;
  return rest.substr(0, *length);
}

}  // namespace mcpkeep::bench
