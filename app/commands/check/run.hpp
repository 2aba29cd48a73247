// One run of `check`: checks the servers in parallel, and reports on them in the config's order.
#pragma once

#include <optional>
#include <string>

#include "cli/command.hpp"
#include "commands/check/result.hpp"

namespace mcpkeep::app {

struct CheckPlan {
  config::Config config;               // with only the servers to check, and the warnings on those
  std::optional<CheckResult> refusal;  // why there are no servers to check
  bool as_rows = false;                // no server was named
  Expectations expected;
  Time begun;
  Duration allowed{};
  bool json = false;
  std::optional<std::string> junit;
  bool verbose = false;
};

// Returns the exit code, once no process is left.
int run_check(CheckPlan plan, const Invocation& invocation);

}  // namespace mcpkeep::app
