// The checks that need no process: the entry, its program and its --project. They read the disk.
#pragma once

#include <optional>

#include "commands/check/result.hpp"
#include "config/config.hpp"

namespace mcpkeep::app {

std::optional<Fault> preflight(const config::Server& server, const Expectations& expected);

}  // namespace mcpkeep::app
