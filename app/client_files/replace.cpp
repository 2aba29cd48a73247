#include "client_files/replace.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/pinned.hpp"
#include "base/text.hpp"
#include "config/paths.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"

namespace mcpkeep::app::adopt {
namespace {

constexpr const char* access_list = "system.posix_acl_access";
// The system's limit on one attribute, and on the list of their names.
constexpr std::size_t longest_attribute = 65536;

// These methods return 0 or an errno value.
class Draft : Pinned {
 public:
  explicit Draft(const std::string& path)
      : path_(path),
        draft_(fmt::format("{}/.{}.mcpkeep-draft", config::folder_of(path),
                           config::base_name(path))) {}
  ~Draft() {
    if (file_) ::unlink(draft_.c_str());
  }

  int fill(std::string_view bytes) {
    ::unlink(draft_.c_str());
    file_.reset(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    return file_ ? write_all(file_.get(), bytes) : errno;
  }

  int copy_access() {
    struct stat status{};
    if (::stat(path_.c_str(), &status) != 0) return errno;
    if (::fchown(file_.get(), status.st_uid, status.st_gid) != 0) return errno;
    // The folder may have handed down a list that the old file does not have.
    ::fremovexattr(file_.get(), access_list);
    std::string names(longest_attribute, '\0');
    std::string value(longest_attribute, '\0');
    const ssize_t length = ::listxattr(path_.c_str(), names.data(), names.size());
    names.resize(length > 0 ? length - 1 : 0);
    for (const std::string_view part : split(names, '\0')) {
      const std::string name(part);
      const ssize_t size = ::getxattr(path_.c_str(), name.c_str(), value.data(), value.size());
      const bool is_copied =
          size >= 0 && ::fsetxattr(file_.get(), name.c_str(), value.data(), size, 0) == 0;
      if (!is_copied && name == access_list) return errno;
    }
    return ::fchmod(file_.get(), status.st_mode & 07777) == 0 ? 0 : errno;
  }

  int flush() { return ::fsync(file_.get()) == 0 ? 0 : errno; }

  int publish() {
    if (::rename(draft_.c_str(), path_.c_str()) != 0) return errno;
    file_.reset();
    const std::string name(config::folder_of(path_));
    const Fd folder(::open(name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (folder) ::fsync(folder.get());
    return 0;
  }

 private:
  std::string path_;
  std::string draft_;
  Fd file_;
};

std::optional<Error> write_error(const std::string& path, int number) {
  if (number == 0) return std::nullopt;
  return Error{fmt::format("cannot write {}: {}", printable_line(path), errno_text(number))};
}

}  // namespace

std::string obstacle_to_replacing(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return errno_text(errno);
  if (status.st_nlink > 1) {
    return "it has another hard link, which would keep the old text; make that a symbolic link";
  }
  if ((status.st_mode & S_IWUSR) == 0 || ::access(path.c_str(), W_OK) != 0) {
    return "it is read-only; make it writable, or change what generates it";
  }
  if (status.st_uid != ::geteuid() && ::geteuid() != 0) return "it belongs to another user";
  if (::access(std::string(config::folder_of(path)).c_str(), W_OK) != 0) {
    return "its folder is read-only; make that writable";
  }
  return {};
}

std::optional<Error> replace_file(const std::string& path, std::string_view old,
                                  std::string_view bytes) {
  Draft draft(path);
  int error = draft.fill(bytes);
  if (error == 0) error = draft.copy_access();
  if (error == 0) error = draft.flush();
  if (error != 0) return write_error(path, error);
  // As late as can be: a running client may save the file at any time.
  if (const auto now = read_file(path, old.size()); !now || *now != old) {
    return Error{"it changed while it was being written; try again"};
  }
  return write_error(path, draft.publish());
}

std::optional<Error> store_file(const std::string& path, std::string_view bytes) {
  Draft draft(path);
  int error = draft.fill(bytes);
  if (error == 0) error = draft.flush();
  return write_error(path, error == 0 ? draft.publish() : error);
}

}  // namespace mcpkeep::app::adopt
