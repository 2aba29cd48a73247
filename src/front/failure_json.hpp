// A failure as JSON: the same members wherever one is reported.
#pragma once

#include <string_view>

#include "base/failure.hpp"
#include "json/write.hpp"

namespace mcpkeep::front {

// Adds members to the object that `out` has open. `text` becomes "error".
void write_failure(json::Writer& out, const Failure& failure, std::string_view text);

}  // namespace mcpkeep::front
