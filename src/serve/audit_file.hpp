// The audit log's file, and the lines that are on their way into it. It blocks, and is for one
// thread at a time.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "base/result.hpp"
#include "os/fd.hpp"

namespace mcpkeep::serve {

class AuditFile {
 public:
  static Result<AuditFile> open(std::string path);

  // Both return 0 or an errno value. If the first fails, the old file stays.
  int reopen();
  // EAGAIN if a pipe has had no room for that long. What is left is for the next attempt.
  int write(Duration timeout);

  const std::string& path() const { return path_; }
  void add(std::string lines);
  std::string_view unwritten() const { return std::string_view(lines_).substr(written_); }

 private:
  std::string path_;
  Fd fd_;
  std::string lines_;
  std::size_t written_ = 0;
  bool ends_inside_line_ = false;  // the file did when it was opened, so a line feed comes first
};

}  // namespace mcpkeep::serve
