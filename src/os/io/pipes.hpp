// Pipes, and their width. Loop thread only.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "os/fd.hpp"
#include "os/io/loop.hpp"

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
  // Each is there at some times and not at others. What is no pipe is left alone.
  using Place = const std::optional<Watch>*;

  PipeWidth(Clock& clock, std::initializer_list<Place> pipes);

  // So many bytes of one message are on their way.
  void on_passing(std::size_t bytes) {
    if (bytes > largest_read) widen();
  }

 private:
  struct Known {
    Place pipe;
    int former_size = 0;  // while it is widened
  };

  void widen();
  void narrow();

  std::vector<Known> pipes_;
  bool is_wide_ = false;
  Timer narrowing_;
};

}  // namespace mcpkeep::io
