// This very program: telling it from other builds, and running it again in the background.
#pragma once

#include <string>
#include <vector>

#include "base/launch.hpp"

namespace mcpkeep::process {

// A few hexadecimal digits, or "" if the linker has left no mark.
std::string own_build();

// The descriptor that `run_detached` hands over.
inline constexpr int handed_descriptor = 3;

// Runs it, even if its file has since been replaced, with no terminal, no standard streams and
// nothing else of ours but `handed`. It must call `detach` at once. Returns 0 or an errno value.
int run_detached(const std::vector<std::string>& arguments, const Environment& environment,
                 int handed);

// Leaves the family of whoever started us, since an editor may end a server's whole tree. It is
// for a process that has no other thread yet.
void detach();

}  // namespace mcpkeep::process
