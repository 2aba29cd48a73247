#pragma once

#include <string>

#include "base/remote.hpp"

namespace mcpkeep {

// The path of a remote server's stored login, without its extension.
std::string login_stem(const Remote& remote);

}  // namespace mcpkeep
