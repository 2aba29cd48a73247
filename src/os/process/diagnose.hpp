// Why a launch cannot run. The system gives ENOENT alike for a missing program, interpreter, loader
// and working directory; this looks at the files to tell them apart. It blocks.
#pragma once

#include <optional>

#include "base/failure.hpp"
#include "base/launch.hpp"

namespace mcpkeep::process {

// Nothing, if the files look right.
std::optional<Failure> diagnose(const Launch& launch);

// For a process that exited as a shell does when it cannot run something.
std::optional<Failure> diagnose_exit(const Launch& launch);

// For a launch that the system refused with the errno value `error`.
Failure diagnose_refusal(const Launch& launch, int error);

}  // namespace mcpkeep::process
