#include "library/stderr_copy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace mcpkeep::library {

StderrCopy::StderrCopy(io::Loop& loop, Fd fd)
    : output_(loop, {.on_written = [this] { report_losses(); },
                     .on_broken = [this] { lost_lines_ = 0; }}) {
  output_.open_shared(std::move(fd));
}

void StderrCopy::add(std::string_view lines) {
  if (lost_lines_ > 0 || output_.queued_bytes() > mebibyte) {
    lost_lines_ += std::ranges::count(lines, '\n') + 1;
    return;
  }
  output_.write_now(std::string(lines) + '\n');
}

void StderrCopy::report_losses() {
  if (lost_lines_ == 0 || !output_.is_drained()) return;
  output_.write(fmt::format("mcpkeep: {} of stderr lost: this is read too slowly\n",
                            counted(std::exchange(lost_lines_, 0), "line")));
}

}  // namespace mcpkeep::library
