// The numbers and names of signals, as exit statuses and exit codes report them. The numbers are
// those of Linux on x86 and Arm. Where a system numbers its signals otherwise, src/os translates.
#pragma once

#include <string>

namespace mcpkeep {

inline constexpr int sighup = 1;
inline constexpr int sigint = 2;
inline constexpr int sigkill = 9;
inline constexpr int sigpipe = 13;
inline constexpr int sigterm = 15;

// "SIGSEGV", or "signal 40" for a signal that has no name.
std::string signal_name(int signal);

}  // namespace mcpkeep
