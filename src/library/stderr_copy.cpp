#include "library/stderr_copy.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace mcpkeep::library {

StderrCopy::StderrCopy(io::Loop& loop, Fd fd)
    : watch_(loop, std::move(fd), nullptr, [this] { flush(); }) {}

void StderrCopy::add(std::string_view lines) {
  if (lost_lines_ > 0 || unwritten_.size() > mebibyte) {
    lost_lines_ += std::ranges::count(lines, '\n') + 1;
    return;
  }
  const bool is_waiting = !unwritten_.empty();
  unwritten_.append(lines) += '\n';
  if (!is_waiting) flush();
}

// A pipe that polls as writable takes PIPE_BUF bytes without blocking.
void StderrCopy::flush() {
  std::string_view rest = unwritten_;
  for (pollfd room{watch_.fd(), POLLOUT}; !rest.empty() && ::poll(&room, 1, 0) > 0;) {
    std::string_view piece = rest.substr(0, PIPE_BUF);
    // Whole lines, so that those of other writers fall between them.
    if (const std::size_t end = piece.rfind('\n'); end != std::string_view::npos)
      piece = piece.substr(0, end + 1);
    const ssize_t count = ::write(watch_.fd(), piece.data(), piece.size());
    if (count < 0 && errno == EAGAIN) break;
    rest.remove_prefix(count > 0 ? static_cast<std::size_t>(count) : rest.size());
  }
  unwritten_.erase(0, unwritten_.size() - rest.size());
  if (unwritten_.empty() && lost_lines_ > 0) {
    unwritten_ = fmt::format("mcpkeep: {} of stderr lost: this is read too slowly\n",
                             counted(std::exchange(lost_lines_, 0), "line"));
  }
  if (!unwritten_.empty()) watch_.wait_writable();
}

}  // namespace mcpkeep::library
