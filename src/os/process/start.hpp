// Starting a program of any kind. It blocks until the program is loaded.
#pragma once

#include <string>
#include <vector>

#include "base/launch.hpp"

namespace mcpkeep::process {

struct Start {
  static constexpr int nothing = -1;  // stands for /dev/null

  std::vector<std::string> words;  // with the program's name
  Environment environment;
  // The child's from 0 up. None may have the number of an earlier place that is not `nothing`.
  std::vector<int> descriptors = {nothing, nothing, nothing};
  const char* directory = nullptr;  // or else ours
  // It starts with all signals blocked, and closes the descriptors that are not for it by itself,
  // since it may be run through one of them.
  bool is_keeper = false;
};

// A `program` without a slash is looked for on our own PATH. It leads a session of its own, and
// ignores no signal that we do. Returns the process id, or minus an errno value.
int start_program(const std::string& program, Start start);

// Blocks until the child is gone.
void reap(int child);

}  // namespace mcpkeep::process
