#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "io/pipes.hpp"

namespace mcpkeep::io {
namespace {

constexpr std::size_t narrow_pipe = std::size_t{64} * 1024;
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

PipeWidth::PipeWidth(Clock& clock, Pipes pipes)
    : pipes_(pipes), narrowing_(clock, [this] { resize(narrow_pipe); }) {}

void PipeWidth::widen() {
  if (!narrowing_.running()) resize(largest_read);
  narrowing_.start(wide_for);
}

// As far as the system allows, and what is in them.
void PipeWidth::resize(std::size_t bytes) const {
  for (const std::optional<Watch>* pipe : pipes_) {
    if (*pipe) ::fcntl((*pipe)->fd(), F_SETPIPE_SZ, static_cast<int>(bytes));
  }
}

}  // namespace mcpkeep::io
