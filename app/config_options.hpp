// The options of every command that reads servers.
#pragma once

#include "command.hpp"
#include "config/recipe.hpp"

namespace mcpkeep::app {

struct ConfigOptions {
  std::vector<std::string> files;
  std::optional<std::string> dialect;
  std::optional<std::string> max_bytes;

  void describe(std::vector<Option>& options);

  // The error is one of usage.
  Result<config::LoadOptions> load_options() const;

  // `first` and then the files named, or if there are neither, the file found by default.
  Result<std::vector<config::Source>, config::LoadError> sources(
      const config::Caller& caller, std::vector<config::Source> first = {}) const;

  // Reads those.
  Result<config::Config, config::LoadError> load(const config::Caller& caller,
                                                 const config::LoadOptions& options,
                                                 std::vector<config::Source> first = {}) const;
};

}  // namespace mcpkeep::app
