#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "os/io/standard_streams.hpp"

namespace mcpkeep::io {

namespace {

Fd copy_of(int stream) {
  Fd copy = duplicate(stream);
  if (!copy) throw std::system_error(errno, std::generic_category(), "stdin and stdout");
  return copy;
}

}  // namespace

Fd duplicate(int fd) {
  return Fd(::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

bool is_open_for_writing(int fd) {
  const int flags = ::fcntl(fd, F_GETFL);
  return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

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
