#include "base/version.hpp"

namespace mcpkeep {

std::string_view version() {
  return MCPKEEP_VERSION;
}

}  // namespace mcpkeep
