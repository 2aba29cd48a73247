#include "base/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <random>

#include "base/fd.hpp"

namespace mcpkeep {
namespace {

int make_last_folder(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) == 0) return 0;
  if (errno != EEXIST) return errno;
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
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
  const std::string draft = path + "." + random_hex(6) + ".tmp";
  const Fd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) return errno;
  int error = write_all(file.get(), bytes);
  if (error == 0) {
    const auto publish = if_exists == IfExists::replace ? ::rename : ::link;
    if (publish(draft.c_str(), path.c_str()) != 0) error = errno;
  }
  ::unlink(draft.c_str());
  return error;
}

int make_private_folder(const std::string& path) {
  const int error = make_last_folder(path);
  const std::size_t slash = path.rfind('/');
  if (error != ENOENT || slash == 0 || slash == std::string::npos) return error;
  if (const int parent_error = make_private_folder(path.substr(0, slash))) return parent_error;
  return make_last_folder(path);
}

std::string random_hex(std::size_t count) {
  std::random_device source;
  std::string digits;
  for (std::size_t i = 0; i < count; ++i) digits += fmt::format("{:02x}", source() & 0xFFU);
  return digits;
}

}  // namespace mcpkeep
