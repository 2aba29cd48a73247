#include "base/signal.hpp"

#include <string_view>
#include <utility>

namespace mcpkeep {

std::string signal_name(int signal) {
  constexpr std::pair<int, std::string_view> names[] = {
      {1, "SIGHUP"},   {2, "SIGINT"},   {3, "SIGQUIT"},  {4, "SIGILL"},   {5, "SIGTRAP"},
      {6, "SIGABRT"},  {7, "SIGBUS"},   {8, "SIGFPE"},   {9, "SIGKILL"},  {10, "SIGUSR1"},
      {11, "SIGSEGV"}, {12, "SIGUSR2"}, {13, "SIGPIPE"}, {14, "SIGALRM"}, {15, "SIGTERM"},
      {24, "SIGXCPU"}, {25, "SIGXFSZ"}, {31, "SIGSYS"}};
  for (const auto& [number, name] : names) {
    if (number == signal) return std::string(name);
  }
  return "signal " + std::to_string(signal);
}

}  // namespace mcpkeep
