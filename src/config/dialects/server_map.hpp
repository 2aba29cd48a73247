// Finds the servers in a document, and detects its dialect if its path did not give that.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/dialects/file.hpp"

namespace mcpkeep::config {

// Sets the file's dialect, map, entries and project.
std::optional<LoadError> find_servers(File& file, const ProcessContext& context);

// The members of one of the file's server maps that are meant as servers.
std::vector<json::Member> entries_in(const File& file, json::View map);

// The member of Claude Code's "projects" for a directory, or for the Git repository around it.
json::View project_section(json::View projects, const std::string& directory);

}  // namespace mcpkeep::config
