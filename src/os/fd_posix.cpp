#include <unistd.h>

#include <system_error>

#include "os/fd.hpp"

namespace mcpkeep {

void Fd::reset(int fd) {
  if (fd_ >= 0) ::close(fd_);
  fd_ = fd;
}

std::string errno_text(int number) {
  return std::generic_category().message(number);
}

}  // namespace mcpkeep
