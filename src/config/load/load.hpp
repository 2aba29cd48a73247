// From files to a Config. It reads the disk and blocks.
#pragma once

#include <string>
#include <vector>

#include "base/result.hpp"
#include "config/config.hpp"
#include "config/source.hpp"

namespace mcpkeep::config {

std::vector<std::string> dialect_names();

// ./.mcp.json, else ./mcp.json, else $XDG_CONFIG_HOME/mcpkeep/mcp.json. The error lists them.
Result<Source, LoadError> find_default(const ProcessContext& context);

// Only the last of those files, for a command that must not pick up a project's file unasked.
Result<Source, LoadError> find_user_default(const ProcessContext& context);

// Later sources win. A broken entry is no error: see Server::problem.
Result<Config, LoadError> load(const std::vector<Source>& sources, const ProcessContext& context,
                               const LoadOptions& options);

// The entry for a command given without a config: the program, then its arguments, all literal.
Server server_for_command(const std::vector<std::string>& command, const ProcessContext& context);

}  // namespace mcpkeep::config
