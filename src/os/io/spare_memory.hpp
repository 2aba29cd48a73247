// Faulting in fresh pages costs more than all else that is done to a large message. So the
// allocator keeps freed pages while large messages follow one another, and SpareMemory returns them
// to the system afterwards. It is for programs, not for the library. Loop thread only.
#pragma once

#include "base/budget.hpp"
#include "base/clock.hpp"

namespace mcpkeep::io {

// Call it once, before there is another thread.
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
