// The files that `check` is told to read and write. These block.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.hpp"
#include "base/result.hpp"
#include "commands/check/result.hpp"
#include "mcp/tool.hpp"

namespace mcpkeep::app {

// Creates missing folders, and replaces a plain file in one step.
std::optional<Error> write_report(const std::string& path, std::string_view bytes);

// Compares the tools with the snapshot in `path`.
std::optional<Fault> compare_snapshot(const std::string& path, const std::vector<mcp::Tool>& tools,
                                      const Limits& limits);

// Returns whether the file had to change.
Result<bool> update_snapshot(const std::string& path, const std::vector<mcp::Tool>& tools,
                             const Limits& limits);

}  // namespace mcpkeep::app
