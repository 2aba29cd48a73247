// Pipes, and how much they can hold. Loop thread only.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "os/fd.hpp"
#include "os/io/stream.hpp"

namespace mcpkeep::io {

// Both ends are non-blocking.
struct Pipe {
  Fd reading;
  Fd writing;
};
std::optional<Pipe> open_pipe();

// Enlarges pipes while large messages pass through them. They cannot stay large: once a user's
// pipes together can hold 64 MiB, Linux gives each new pipe of any program only two pages.
class PipeWidth : Pinned {
 public:
  // A stream that is closed, or that is no pipe, is left alone.
  PipeWidth(Clock& clock, std::initializer_list<const Stream*> pipes);

  // Notes that so many bytes of one message are on their way.
  void on_passing(std::size_t bytes) {
    if (bytes > largest_read) widen();
  }

 private:
  struct Known {
    const Stream* pipe;
    int former_size = 0;  // while it is widened
  };

  void widen();
  void narrow();

  std::vector<Known> pipes_;
  bool is_wide_ = false;
  Timer narrowing_;
};

}  // namespace mcpkeep::io
