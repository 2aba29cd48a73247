// Runs a shell request in the daemon if one is running, and otherwise in this process. Its output
// goes to the console.
#pragma once

#include "cli/command.hpp"
#include "cli/config_options.hpp"
#include "shell/request.hpp"
#include "shell/save_folder.hpp"

namespace mcpkeep::app {

struct ShellPlan {
  ShellOptions options;
  LoadedConfig loaded;
  std::optional<SaveFolder> folder;
  bool no_daemon = false;
};

// The option that sets `ShellPlan::no_daemon`.
Option no_daemon_option(bool& no_daemon);

// Returns the exit code.
int run_shell_request(ShellPlan plan, const Invocation& invocation);

}  // namespace mcpkeep::app
