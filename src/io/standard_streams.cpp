#include "io/standard_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace mcpkeep::io {

StandardStreams::StandardStreams() {
  // Both are read before either is set, as they may be one terminal.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) flags_[fd] = ::fcntl(fd, F_GETFL);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) ::fcntl(fd, F_SETFL, flags_[fd] | O_NONBLOCK);
}

StandardStreams::~StandardStreams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) ::fcntl(fd, F_SETFL, flags_[fd]);
}

Fd StandardStreams::input() {
  return Fd(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
}

Fd StandardStreams::output() {
  return Fd(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
}

}  // namespace mcpkeep::io
