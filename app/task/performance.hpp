// A task from the command's point of view: it is done by the daemon if one is running, and
// otherwise here, and its words go to the console.
#pragma once

#include "call/save_folder.hpp"
#include "command.hpp"
#include "config/recipe.hpp"
#include "task/task.hpp"

namespace mcpkeep::app {

struct TaskPlan {
  Assignment assignment;
  config::Recipe recipe;
  config::Config config;  // as read from that
  std::optional<SaveFolder> folder;
  bool no_daemon = false;
};

// The option that sets `TaskPlan::no_daemon`.
Option no_daemon_option(bool& no_daemon);

// Completes the plan's recipe with these, and reads it.
std::optional<config::LoadError> read_config(
    TaskPlan& plan, Result<std::vector<config::Source>, config::LoadError> sources);

// Returns the exit code.
int perform(TaskPlan plan, const Invocation& invocation);

}  // namespace mcpkeep::app
