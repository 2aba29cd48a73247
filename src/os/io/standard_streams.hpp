// Our own stdin and stdout, for the loop.
#pragma once

#include <array>

#include "base/pinned.hpp"
#include "os/fd.hpp"

namespace mcpkeep::io {

// Makes both non-blocking while it lives. Whoever shares them, a shell for one, gets them back as
// they were.
class StandardStreams : Pinned {
 public:
  StandardStreams();
  ~StandardStreams();

  static Fd input();
  static Fd output();

 private:
  std::array<int, 2> flags_{};
};

}  // namespace mcpkeep::io
