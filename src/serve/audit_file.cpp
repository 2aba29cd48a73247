#include "serve/audit_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <utility>

#include "base/text.hpp"
#include "os/file_status.hpp"
#include "os/io/timed_write.hpp"

namespace mcpkeep::serve {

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
  auto opened = open_file(path_, OpenMode::append);
  if (!opened) return opened.error().number;
  const auto before = file_status(fd_.get());
  const auto after = file_status(opened->get());
  if (before && after && before->id == after->id) return 0;
  fd_ = std::move(*opened);
  const bool has_text = after && after->is_regular() && after->size > 0;
  const std::string last = has_text ? read_part(path_, after->size - 1, 1) : "";
  ends_inside_line_ = !last.empty() && last != "\n";
  // A line of which the old file has only a part is written again whole.
  while (written_ > 0 && lines_[written_ - 1] != '\n') --written_;
  return 0;
}

void AuditFile::add(std::string lines) {
  lines_ = lines_.empty() ? std::move(lines) : std::move(lines_) + lines;
}

int AuditFile::write(Duration timeout) {
  if (std::string_view line_feed = "\n"; ends_inside_line_ && !unwritten().empty()) {
    if (const int error = io::timed_write(fd_.get(), line_feed, timeout)) return error;
    ends_inside_line_ = false;
  }
  std::string_view rest = unwritten();
  const int error = io::timed_write(fd_.get(), rest, timeout);
  written_ = lines_.size() - rest.size();
  if (error != 0) return error;
  std::string().swap(lines_);
  written_ = 0;
  return 0;
}

}  // namespace mcpkeep::serve
