// The check of `adopt --share`: it starts a server as it runs today and as it would be shared, and
// compares the tools. It blocks, and leaves no process.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace mcpkeep::app::adopt {

struct Comparison {
  config::Server today;
  config::Server shared;
};

// Returns, for each comparison, why the server must not be shared, or "". Servers start one at a
// time, since one may hold a lock, and a launch that is in several comparisons starts once. The
// error is the exit code for a signal.
Result<std::vector<std::string>, int> compare_tools(const std::vector<Comparison>& comparisons,
                                                    const Invocation& invocation);

}  // namespace mcpkeep::app::adopt
