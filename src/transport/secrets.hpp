// Which of the values given to a server are secret, judged by the names that they go by.
#pragma once

#include <string>
#include <vector>

#include "base/launch.hpp"

namespace mcpkeep::transport {

// Each once, the longest first.
std::vector<std::string> secrets_of(const Launch& launch);

}  // namespace mcpkeep::transport
