// Our own executable: identifying its build, and running it again in the background.
#pragma once

#include <string>
#include <vector>

#include "base/launch.hpp"

namespace mcpkeep::process {

// A few hexadecimal digits of the build id, or "" if the linker wrote none.
std::string own_build();

// The descriptor that `run_detached` hands over.
inline constexpr int handed_descriptor = 3;

// Runs our executable, even if its file has since been replaced. The child gets no terminal, no
// standard streams and no descriptor but `handed`, and must call `detach` at once. Returns 0 or an
// errno value.
int run_detached(const std::vector<std::string>& arguments, const Environment& environment,
                 int handed);

// Leaves the process tree of our parent, since an editor may kill a server's whole tree. Call it
// before any thread is started.
void detach();

}  // namespace mcpkeep::process
