// Runs a loop in a test.
#pragma once

#include <gtest/gtest.h>

#include "os/io/loop.hpp"

namespace mcpkeep::io {

// Runs the loop until it is stopped. The test fails if that takes seconds.
inline void run_until_stopped(Loop& loop) {
  Timer deadline(loop.clock(), [&] {
    ADD_FAILURE() << "the loop was not stopped";
    loop.stop();
  });
  deadline.start(Duration(10'000));
  loop.run();
}

inline void run_one_turn(Loop& loop) {
  Timer end(loop.clock(), [&] { loop.stop(); });
  end.soon();
  loop.run();
}

}  // namespace mcpkeep::io
