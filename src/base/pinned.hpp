#pragma once

namespace mcpkeep {

// The base class of objects that others point to, and that therefore cannot be copied or moved.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

}  // namespace mcpkeep
