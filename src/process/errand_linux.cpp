#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "process/errand.hpp"
#include "process/spawn.hpp"

namespace mcpkeep::process {
namespace {

std::vector<char*> errand_pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::optional<int> run_errand(std::vector<std::string> words, const Environment& environment,
                              Duration limit) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) {
    variables.emplace_back(name).append("=").append(value);
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    ::posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  }
  pid_t pid = 0;
  const int error =
      ::posix_spawnp(&pid, words.front().c_str(), &actions, nullptr, errand_pointers(words).data(),
                     errand_pointers(variables).data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;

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
