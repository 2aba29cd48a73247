// Pipes, and their width. Loop thread only.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "base/clock.hpp"
#include "base/fd.hpp"
#include "io/loop.hpp"

namespace mcpkeep::io {

// Both ends are non-blocking.
struct Pipe {
  Fd reading;
  Fd writing;
};
std::optional<Pipe> open_pipe();

// One write: how much was taken, or nothing if the reader has gone.
std::optional<std::size_t> write_to_pipe(int pipe, std::string_view bytes);

// A user's pipes together may hold 64 MiB, after which each new one of any program's gets two
// pages. So ours are wide only while large messages pass.
class PipeWidth : Pinned {
 public:
  // Each pipe is there at some times and not at others.
  using Pipes = std::array<const std::optional<Watch>*, 2>;

  PipeWidth(Clock& clock, Pipes pipes);

  // So many bytes of one message are on their way.
  void on_passing(std::size_t bytes) {
    if (bytes > largest_read) widen();
  }

 private:
  void widen();
  void resize(std::size_t bytes) const;

  Pipes pipes_;
  Timer narrowing_;
};

}  // namespace mcpkeep::io
