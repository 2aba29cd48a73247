// What a server's process may touch.
#pragma once

namespace mcpkeep {

struct Confinement {
  bool network = true;

  bool operator==(const Confinement&) const = default;
};

}  // namespace mcpkeep
