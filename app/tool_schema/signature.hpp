// A tool's definition as people read it. All that comes from the server is made printable.
#pragma once

#include <string>

#include "cli/console.hpp"
#include "mcp/tool.hpp"

namespace mcpkeep::app {

// `name(path: string, lines?: integer)`, with no line feed.
std::string signature_of(const mcp::Tool& tool, const Style& style);

// The signature and one line of description, indented for a list.
std::string summary_of(const mcp::Tool& tool, const Style& style);

// The signature, the whole description, and a paragraph for each parameter.
std::string details_of(const mcp::Tool& tool, const Style& style);

}  // namespace mcpkeep::app
