// Finding the servers in a document, and telling its dialect where its path did not.
#pragma once

#include <optional>
#include <string>

#include "config/file.hpp"

namespace mcpkeep::config {

// Sets the file's dialect, entries and project.
std::optional<LoadError> find_servers(File& file, const Caller& caller);

// The member of Claude Code's "projects" for a directory, or for the Git repository around it.
json::View project_section(json::View projects, const std::string& directory);

}  // namespace mcpkeep::config
