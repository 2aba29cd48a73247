#include <fcntl.h>

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <filesystem>

#include "cli/command_line.hpp"
#include "commands/serve/access.hpp"
#include "os/io/spare_memory.hpp"

namespace mcpkeep::app {
namespace {

// Otherwise a pipe or a socket would take the place of a closed one, and get what is meant for it.
void open_standard_descriptors() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

void raise_open_files(Invocation& invocation) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  invocation.open_files = invocation.original_open_files = limit.rlim_cur;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 20));
  if (::setrlimit(RLIMIT_NOFILE, &limit) == 0) invocation.open_files = limit.rlim_cur;
}

int run(std::vector<std::string> arguments) {
  Invocation invocation;
  std::error_code error;
  invocation.caller.directory = std::filesystem::current_path(error);
  if (error) return complain("cannot tell the current directory: " + error.message(), exit_failure);
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    invocation.caller.environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  invocation.caller.umask = ::umask(0);
  ::umask(*invocation.caller.umask);
  raise_open_files(invocation);

  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(serve_command());
  commands.push_back(stdio_command());
  commands.push_back(check_command());
  commands.push_back(tools_command());
  commands.push_back(call_command());
  commands.push_back(pin_command());
  commands.push_back(ps_command());
  commands.push_back(logs_command());
  commands.push_back(restart_command());
  commands.push_back(stop_command());
  commands.push_back(key_command());
  commands.push_back(daemon_command());
  commands.push_back(doctor_command());
  commands.push_back(adopt_command());
  commands.push_back(login_command());
  commands.push_back(logout_command());
  return dispatch(commands, std::move(arguments), std::move(invocation));
}

}  // namespace
}  // namespace mcpkeep::app

int main(int count, char** arguments) {
  using namespace mcpkeep::app;
  open_standard_descriptors();
  mcpkeep::io::tune_allocator();
  try {
    std::vector<std::string> words(arguments + std::min(count, 1), arguments + count);
    blank_keys({arguments, arguments + count});
    return run(std::move(words));
  } catch (const std::exception& error) {
    return complain(error.what(), exit_failure);
  }
}
