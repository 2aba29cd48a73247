// Fresh pages cost more than all else that is done to a large message. So a program's allocator
// keeps them while such messages follow one another, and this gives them back afterwards. It is for
// programs, not for the library. Loop thread only.
#pragma once

#include "base/budget.hpp"
#include "base/clock.hpp"

namespace mcpkeep::io {

// Once, before there is another thread.
void tune_allocator();

class SpareMemory : Pinned {
 public:
  SpareMemory(Clock& clock, Budget& budget);
  ~SpareMemory() { budget_.on_released = nullptr; }

 private:
  Budget& budget_;
  Timer quiet_;
};

}  // namespace mcpkeep::io
