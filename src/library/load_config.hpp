// From the public Config to ours. It reads the disk, on the caller's thread.
#pragma once

#include <mcpkeep/config.hpp>

#include "config/config.hpp"

namespace mcpkeep::library {

Environment environment_of(const v1::Config& given);
v1::Result<config::Config> read_config(const v1::Config& given);

}  // namespace mcpkeep::library
