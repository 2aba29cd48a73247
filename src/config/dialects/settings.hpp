// The host-wide settings, which stand under a config's "mcpkeep" key.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/limits.hpp"
#include "base/result.hpp"
#include "config/config.hpp"
#include "config/source.hpp"

namespace mcpkeep::config {

// One year. The steady clock counts nanoseconds in 64 bits, which hold hundreds of years.
inline constexpr std::int64_t max_duration_ms = 365LL * 24 * 60 * 60 * 1000;

struct Setting {
  std::string_view name;
  std::int64_t least;
  std::int64_t most;
  void (*store)(Limits& limits, std::int64_t value);
  std::int64_t (*value_in)(const Limits& limits);
};

// One for each member of Limits.
std::span<const Setting> settings();

struct File;

// Applies the file's "mcpkeep" object to the config's limits and `incidental_env`, and adds its
// warnings.
std::optional<LoadError> read_settings(const File& file, Config& config);

}  // namespace mcpkeep::config
