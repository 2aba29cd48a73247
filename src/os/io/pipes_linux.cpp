#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "os/io/pipes.hpp"

namespace mcpkeep::io {
namespace {

// The most that Linux allows by default. A quarter of it costs a megabyte's call an eighth more, as
// the writer and the reader then wait for each other's copies.
constexpr int wide_pipe = 1024 * 1024;
constexpr Duration wide_for{500};

}  // namespace

std::optional<Pipe> open_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return std::nullopt;
  return Pipe{Fd(ends[0]), Fd(ends[1])};
}

std::optional<std::size_t> write_to_pipe(int pipe, std::string_view bytes) {
  const ssize_t count = ::write(pipe, bytes.data(), bytes.size());
  if (count < 0 && errno != EAGAIN && errno != EINTR) return std::nullopt;
  return std::max<ssize_t>(count, 0);
}

PipeWidth::PipeWidth(Clock& clock, std::initializer_list<Place> pipes)
    : narrowing_(clock, [this] { narrow(); }) {
  for (const Place pipe : pipes) pipes_.push_back({pipe});
}

// As far as the system allows.
void PipeWidth::widen() {
  narrowing_.start(wide_for);
  if (std::exchange(is_wide_, true)) return;
  for (auto& [pipe, former_size] : pipes_) {
    const int size = *pipe ? ::fcntl((*pipe)->fd(), F_GETPIPE_SZ) : 0;
    if (size > 0 && size < wide_pipe && ::fcntl((*pipe)->fd(), F_SETPIPE_SZ, wide_pipe) > 0)
      former_size = size;
  }
}

// One that holds more than it did before cannot be narrowed yet.
void PipeWidth::narrow() {
  is_wide_ = false;
  for (auto& [pipe, former_size] : pipes_) {
    if (former_size == 0) continue;
    if (*pipe && ::fcntl((*pipe)->fd(), F_SETPIPE_SZ, former_size) < 0 && errno == EBUSY) {
      narrowing_.start(wide_for);
    } else {
      former_size = 0;
    }
  }
}

}  // namespace mcpkeep::io
