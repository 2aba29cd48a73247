// The descriptors that this process shares with others: its standard streams, and those that a
// program lends to the library.
#pragma once

#include <array>

#include "base/pinned.hpp"
#include "os/fd.hpp"

namespace mcpkeep::io {

// The copy is no standard stream, and reaches no child. It is empty, with errno set, on failure.
Fd duplicate(int fd);
bool is_open_for_writing(int fd);

// Makes stdin and stdout non-blocking while it lives. Whoever shares them, a shell for one, gets
// them back as they were.
class StandardStreams : Pinned {
 public:
  StandardStreams();
  ~StandardStreams();

  // Copies for the loop. They throw std::system_error if there is no descriptor left.
  static Fd input();
  static Fd output();

 private:
  std::array<int, 2> flags_{};
};

}  // namespace mcpkeep::io
