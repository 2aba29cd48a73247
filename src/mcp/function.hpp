// A tool as the chat APIs of models take it.
#pragma once

#include <string_view>

#include "json/write.hpp"
#include "mcp/tool.hpp"

namespace mcpkeep::mcp {

void write_function(json::Writer& out, std::string_view name, const Tool& tool);

}  // namespace mcpkeep::mcp
