#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "os/process/run_command.hpp"
#include "os/process/start.hpp"

namespace mcpkeep::process {

std::optional<int> run_command(std::vector<std::string> words, const Environment& environment,
                               Duration limit) {
  const std::string program = words.front();
  const int pid = start_program(program, {std::move(words), environment});
  if (pid < 0) return std::nullopt;

  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (std::chrono::steady_clock::now() < deadline) {
    int status = 0;
    if (const pid_t ended = ::waitpid(pid, &status, WNOHANG); ended != 0) {
      if (ended < 0 || !WIFEXITED(status)) return std::nullopt;
      return WEXITSTATUS(status);
    }
    std::this_thread::sleep_for(Duration(2));
  }
  ::kill(pid, SIGKILL);
  reap(pid);
  return std::nullopt;
}

}  // namespace mcpkeep::process
