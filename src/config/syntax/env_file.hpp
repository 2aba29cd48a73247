// The NAME=VALUE lines of an `envFile`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/launch.hpp"
#include "base/result.hpp"

namespace mcpkeep::config {

struct EnvFile {
  Environment variables;
  std::vector<std::size_t> skipped_lines;  // lines that are neither assignments nor comments
};

struct EnvFileError {
  std::size_t line;
  std::string_view problem;  // a fixed phrase
};

// `text` is decoded. `home` replaces a leading `~` outside quotes, unless it is empty.
Result<EnvFile, EnvFileError> parse_env_file(std::string_view text, std::string_view home);

}  // namespace mcpkeep::config
