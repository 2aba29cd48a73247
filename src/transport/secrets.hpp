// Which of the values given to a server are secret, judged by their origin and by the names that
// they go by.
#pragma once

#include <string>
#include <vector>

#include "base/launch.hpp"

namespace mcpkeep::transport {

// Each once, the longest first, with the other spellings in which a server may print it.
std::vector<std::string> secrets_of(const Launch& launch);

}  // namespace mcpkeep::transport
