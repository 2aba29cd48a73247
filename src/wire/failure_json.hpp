// A failure as JSON: the same members wherever one is reported.
#pragma once

#include <string_view>

#include "base/failure.hpp"
#include "json/write.hpp"

namespace mcpkeep::wire {

// Adds members to the object that `out` has open. `text` becomes "error".
void write_failure(json::Writer& out, const Failure& failure, std::string_view text);

// Adds "last_failure", as reports on a server have it.
void write_last_failure(json::Writer& out, const Failure& failure);

// The members as an object, with the whole explanation as the text.
std::string as_object(const Failure& failure);

// The legacy result of a tool that has failed so. Clients show a model a tool's error, but not
// always the protocol's.
std::string as_tool_error(const Failure& failure);

}  // namespace mcpkeep::wire
