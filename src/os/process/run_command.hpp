// Running a short program for its exit code alone. It blocks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/launch.hpp"

namespace mcpkeep::process {

// The program is looked for on our own PATH. Nothing, if it could not start or was killed, as it is
// once the time is up.
std::optional<int> run_command(std::vector<std::string> words, const Environment& environment,
                               Duration limit);

}  // namespace mcpkeep::process
