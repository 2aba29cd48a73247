#include "os/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/digest.hpp"
#include "os/fd.hpp"

namespace mcpkeep {
namespace {

int make_last_folder(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) == 0) return 0;
  if (errno != EEXIST) return errno;
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
}

// Some file systems cannot flush a folder, and say EINVAL.
int flush(const Fd& file) {
  return file && (::fsync(file.get()) == 0 || errno == EINVAL) ? 0 : errno;
}

int write_by_draft(const std::string& path, std::string_view bytes, unsigned mode,
                   IfExists if_exists, bool flushes) {
  const std::string draft = path + "." + random_hex(6) + ".tmp";
  Fd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) return errno;
  int error = write_all(file.get(), bytes);
  if (error == 0 && flushes) error = flush(file);
  // NFS may tell of a full disk only now.
  if (error == 0 && ::close(file.release()) != 0 && errno != EINTR) error = errno;
  if (error == 0) {
    const auto publish = if_exists == IfExists::replace ? ::rename : ::link;
    if (publish(draft.c_str(), path.c_str()) != 0) error = errno;
  }
  ::unlink(draft.c_str());
  return error;
}

}  // namespace

Result<std::string, FileError> read_all(int fd, std::size_t limit) {
  std::string bytes;
  struct stat status{};
  if (::fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
    const auto size = static_cast<std::size_t>(status.st_size);
    if (size > limit) return FileError{EFBIG};
    bytes.reserve(size);
  }
  std::array<char, 65536> block;
  for (;;) {
    const ssize_t count = ::read(fd, block.data(), block.size());
    if (count == 0) return bytes;
    if (count < 0) {
      if (errno == EINTR) continue;
      return FileError{errno};
    }
    if (bytes.size() + count > limit) return FileError{EFBIG};
    bytes.append(block.data(), count);
  }
}

Result<std::string, FileError> read_file(const std::string& path, std::size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) return FileError{errno};
  return read_all(file.get(), limit);
}

int write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

int write_patiently(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t count = ::write(fd, bytes.data(), bytes.size()); count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{fd, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

int write_file(const std::string& path, std::string_view bytes, unsigned mode, IfExists if_exists) {
  return write_by_draft(path, bytes, mode, if_exists, false);
}

int write_file_durably(const std::string& path, std::string_view bytes, unsigned mode) {
  if (const int error = write_by_draft(path, bytes, mode, IfExists::replace, true)) return error;
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  return flush(Fd(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)));
}

int make_private_folder(const std::string& path) {
  const int error = make_last_folder(path);
  const std::size_t slash = path.rfind('/');
  if (error != ENOENT || slash == 0 || slash == std::string::npos) return error;
  if (const int parent_error = make_private_folder(path.substr(0, slash))) return parent_error;
  return make_last_folder(path);
}

std::string random_hex(std::size_t count) {
  // std::random_device would ask the processor alone.
  std::string bytes(count, '\0');
  for (std::size_t have = 0; have < count;) {
    const ssize_t more = ::getrandom(bytes.data() + have, count - have, 0);
    if (more >= 0) {
      have += more;
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "getrandom");
    }
  }
  return to_hex(bytes);
}

}  // namespace mcpkeep
