#include "config_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace mcpkeep::app {

void ConfigOptions::describe(std::vector<Option>& options) {
  options.push_back({"-c,--config", "FILE", &files,
                     "The servers. Given several times, later files win. Without it: ./.mcp.json, "
                     "else ./mcp.json, else $XDG_CONFIG_HOME/mcpkeep/mcp.json"});
  options.push_back({"--dialect", "NAME", &dialect,
                     fmt::format("Whose file it is, if its path and keys do not tell: {}",
                                 fmt::join(config::dialect_names(), ", "))});
  options.push_back({"--max-config-bytes", "N", &max_bytes, "The largest config to read (64 MiB)"});
}

Result<config::LoadOptions> ConfigOptions::load_options() const {
  config::LoadOptions options;
  if (dialect) {
    const std::vector<std::string> names = config::dialect_names();
    if (std::ranges::count(names, *dialect) == 0) {
      return Error{fmt::format("--dialect must be one of {}, not {}", fmt::join(names, ", "),
                               quote(*dialect))};
    }
    options.dialect = *dialect;
  }
  if (max_bytes) {
    const auto bytes = whole_number("--max-config-bytes", *max_bytes, 1, std::uint64_t{1} << 40);
    if (!bytes) return bytes.error();
    options.max_config_bytes = *bytes;
  }
  return options;
}

Result<std::vector<config::Source>, config::LoadError> ConfigOptions::sources(
    const config::Caller& caller, std::vector<config::Source> first) const {
  for (const std::string& file : files) first.push_back({config::Source::Kind::named, file});
  if (!first.empty()) return first;
  const auto found = config::find_default(caller);
  if (!found) return found.error();
  return std::vector{*found};
}

Result<config::Config, config::LoadError> ConfigOptions::load(
    const config::Caller& caller, const config::LoadOptions& options,
    std::vector<config::Source> first) const {
  const auto all = sources(caller, std::move(first));
  if (!all) return all.error();
  return config::load(*all, caller, options);
}

}  // namespace mcpkeep::app
