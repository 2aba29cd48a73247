#pragma once

#include <string_view>

namespace mcpkeep {

std::string_view version();

}  // namespace mcpkeep
