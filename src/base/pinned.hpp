#pragma once

namespace mcpkeep {

// The base of live objects that others point to, and which therefore neither copy nor move.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

}  // namespace mcpkeep
