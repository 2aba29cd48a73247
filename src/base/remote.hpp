// All that decides how a remote server is reached. Nothing is taken from our own process later.
#pragma once

#include <string>

namespace mcpkeep {

struct Remote {
  std::string url;

  bool operator==(const Remote&) const = default;
};

}  // namespace mcpkeep
