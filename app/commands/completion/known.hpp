// What completion knows of servers and tools: the config and the cache. It starts nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/load/load.hpp"
#include "mcp/tool.hpp"

namespace mcpkeep::app {

// Nothing if it cannot be read, or if a file is a pipe, which reading would use up.
std::optional<config::Config> config_to_complete(const std::vector<config::Source>& sources,
                                                 const config::ProcessContext& process_context,
                                                 const config::LoadOptions& options);

// Those that the config permits.
std::vector<mcp::Tool> cached_tools(config::Config config, const std::string& server,
                                    const Environment& environment);

}  // namespace mcpkeep::app
