#include "os/io/standard_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace mcpkeep::io {

namespace {

Fd copy_of(int stream) {
  Fd copy(::fcntl(stream, F_DUPFD_CLOEXEC, 0));
  if (!copy) throw std::system_error(errno, std::generic_category(), "stdin and stdout");
  return copy;
}

}  // namespace

StandardStreams::StandardStreams() {
  // Both are read before either is set, as they may be one terminal.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) flags_[fd] = ::fcntl(fd, F_GETFL);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) ::fcntl(fd, F_SETFL, flags_[fd] | O_NONBLOCK);
}

StandardStreams::~StandardStreams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) ::fcntl(fd, F_SETFL, flags_[fd]);
}

Fd StandardStreams::input() {
  return copy_of(STDIN_FILENO);
}

Fd StandardStreams::output() {
  return copy_of(STDOUT_FILENO);
}

}  // namespace mcpkeep::io
