#include "serve/audit_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/text.hpp"
#include "os/io/signals.hpp"

namespace mcpkeep::serve {
namespace {

bool ends_inside_line(const std::string& path, const Fd& opened) {
  struct stat status{};
  if (::fstat(opened.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
    return false;
  const Fd reader(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  char last = '\n';
  return ::pread(reader.get(), &last, 1, status.st_size - 1) == 1 && last != '\n';
}

}  // namespace

Result<AuditFile> AuditFile::open(std::string path) {
  AuditFile file;
  file.path_ = std::move(path);
  const int error = file.reopen();
  if (error == 0) return file;
  return Error{fmt::format(
      "cannot open the audit log {}: {}", quote(file.path_),
      error == ENXIO ? "it is a socket, or a pipe that nobody reads" : errno_text(error))};
}

int AuditFile::reopen() {
  Fd opened(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK,
                   0600));
  if (!opened) return errno;
  struct stat before{};
  struct stat after{};
  if (::fstat(fd_.get(), &before) == 0 && ::fstat(opened.get(), &after) == 0 &&
      before.st_dev == after.st_dev && before.st_ino == after.st_ino) {
    return 0;
  }
  fd_ = std::move(opened);
  ends_inside_line_ = ends_inside_line(path_, fd_);
  // A line of which the old file has only a part is written again whole.
  while (written_ > 0 && lines_[written_ - 1] != '\n') --written_;
  return 0;
}

void AuditFile::add(std::string lines) {
  lines_ = lines_.empty() ? std::move(lines) : std::move(lines_) + lines;
}

int AuditFile::write(Duration patience) {
  const io::WithoutSigpipe guard;
  while (written_ < lines_.size()) {
    const std::string_view bytes = ends_inside_line_ ? "\n" : unwritten();
    const ssize_t count = ::write(fd_.get(), bytes.data(), bytes.size());
    if (count > 0) {
      if (!std::exchange(ends_inside_line_, false)) written_ += count;
    } else if (errno == EAGAIN) {
      pollfd writable{fd_.get(), POLLOUT, 0};
      if (::poll(&writable, 1, static_cast<int>(patience.count())) == 0) return EAGAIN;
    } else if (errno != EINTR) {
      return errno;
    }
  }
  std::string().swap(lines_);
  written_ = 0;
  return 0;
}

}  // namespace mcpkeep::serve
