// The servers that the user's clients start through `mcpkeep stdio … --`, for a command in the
// shell that has no config with servers. It reads the disk and blocks.
//
// A project's files count, as `./.mcp.json` does, so this is only for commands that a person types.
// An editor starts `stdio` unasked, inside whatever repository was just cloned.
#pragma once

#include "config/load/load.hpp"

namespace mcpkeep::config {

// Adds the enabled, adopted entries of the per-user files and of the current project, each as its
// wrapper would run it. Entries with one name become one server, which is broken if they differ.
void add_adopted_servers(Config& config, const ProcessContext& context, const LoadOptions& options);

// Whether the source has the key "mcpkeep" and no server map.
bool has_only_settings(const Source& source, const ProcessContext& context,
                       const LoadOptions& options);

}  // namespace mcpkeep::config
