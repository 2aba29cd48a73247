#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/file.hpp"
#include "base/text.hpp"
#include "keeper/protocol.h"
#include "process/container.hpp"
#include "process/spawn.hpp"

namespace mcpkeep::process {
namespace {

Failure spawn_failure(int error) {
  Failure failure{FailureKind::spawn_failed, "could not be started: " + errno_text(error),
                  Stage::spawn};
  if (error == EMFILE)
    failure.hints.emplace_back("mcpkeep is out of descriptors: raise `ulimit -n`.");
  return failure;
}

// The keeper's descriptors 0 to 3, and our ends of them.
struct Channels {
  std::array<Fd, keeper_socket + 1> theirs;
  std::array<Fd, keeper_socket + 1> ours;

  int open() {
    for (std::size_t i = 0; i < ours.size(); ++i) {
      std::array<int, 2> ends{};
      const int failed = i == keeper_socket
                             ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                             : ::pipe2(ends.data(), O_CLOEXEC);
      if (failed != 0) return errno;
      ours[i].reset(ends[i == STDIN_FILENO ? 1 : 0]);
      theirs[i].reset(ends[i == STDIN_FILENO ? 0 : 1]);
      // One that is itself among the first four could be replaced before its turn.
      if (theirs[i].get() <= keeper_socket) {
        theirs[i].reset(::fcntl(theirs[i].get(), F_DUPFD_CLOEXEC, keeper_socket + 1));
        if (!theirs[i]) return EMFILE;
      }
    }
    return 0;
  }
};

// The process id, or minus an errno value.
int run_keeper(const KeeperProgram& program, const Channels& channels) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd <= keeper_socket; ++fd) {
    ::posix_spawn_file_actions_adddup2(&actions, channels.theirs[fd].get(), fd);
  }
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::string name = "mcp-keeper";
  const std::array<char*, 2> arguments = {name.data(), nullptr};
  const std::array<char*, 1> environment = {nullptr};
  pid_t keeper = 0;
  int error = ENOENT;
  for (const std::string& path : program.paths) {
    error = ::posix_spawn(&keeper, path.c_str(), &actions, &attributes, arguments.data(),
                          environment.data());
    if (error != ENOENT && error != EACCES && error != EPERM) break;
  }
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? keeper : -error;
}

// Nothing, if a string holds a NUL, which would cut it short.
std::optional<std::string> encode(const Launch& launch, SpawnTerms terms) {
  std::vector<std::string> command = {launch.command};
  command.insert(command.end(), launch.args.begin(), launch.args.end());
  const auto container = track_container(command, launch.directory);

  std::string text;
  bool whole = true;
  const auto add = [&](const std::string& string) {
    whole = whole && string.find('\0') == std::string::npos;
    text.append(string) += '\0';
  };
  add(launch.directory);
  add(container ? container->id_file : "");
  for (const std::string& word : command) add(word);
  for (const auto& [name, value] : launch.environment) add(fmt::format("{}={}", name, value));
  if (!whole) return std::nullopt;

  const keeper_launch head{keeper_protocol_version,
                           static_cast<std::uint32_t>(text.size()),
                           static_cast<std::uint32_t>(command.size()),
                           static_cast<std::uint32_t>(launch.environment.size()),
                           static_cast<std::uint32_t>(container ? container->engine_arguments : 0),
                           container && container->id_file_is_ours ? 1U : 0U,
                           static_cast<std::uint64_t>(terms.stop_grace.count()),
                           terms.open_files};
  return std::string(reinterpret_cast<const char*>(&head), sizeof head) + text;
}

}  // namespace

Result<Spawned, Failure> spawn(const KeeperProgram& program, const Launch& launch,
                               SpawnTerms terms) {
  const auto message = encode(launch, terms);
  if (!message) {
    return Failure{FailureKind::spawn_failed,
                   "could not be started: its command, directory or environment holds a NUL",
                   Stage::spawn};
  }
  Channels channels;
  if (const int error = channels.open()) return spawn_failure(error);
  const int keeper = run_keeper(program, channels);
  if (keeper == -ENOENT || keeper == -EACCES || keeper == -EPERM) {
    return Failure{FailureKind::spawn_failed,
                   "could not be started: this system does not run the keeper from memory, and "
                   "there is no usable copy at " +
                       quote(program.paths.back()),
                   Stage::spawn};
  }
  if (keeper < 0) return spawn_failure(-keeper);

  channels.theirs = {};
  auto& [input, output, errors, lifeline] = channels.ours;
  // If this fails the keeper has died, which the end of the lifeline will tell.
  static_cast<void>(write_all(lifeline.get(), *message));
  for (const Fd& fd : channels.ours) ::fcntl(fd.get(), F_SETFL, O_NONBLOCK);
  return Spawned{
      keeper, std::move(lifeline), {std::move(input), std::move(output), std::move(errors)}};
}

ExitStatus exit_status(int wait_status) {
  if (WIFSIGNALED(wait_status)) return {.signal = WTERMSIG(wait_status)};
  return {.code = WEXITSTATUS(wait_status)};
}

void reap(int keeper) {
  while (::waitpid(keeper, nullptr, 0) < 0 && errno == EINTR) continue;
}

void kill_group(int server) {
  ::kill(-server, SIGKILL);
}

std::size_t unread_bytes(int pipe) {
  int count = 0;
  return ::ioctl(pipe, FIONREAD, &count) == 0 ? count : 0;
}

std::optional<std::size_t> resident_bytes(int server) {
  constexpr std::size_t longest = 1 << 20;
  std::optional<std::size_t> total;
  for (std::vector<std::string> open = {std::to_string(server)}; !open.empty();) {
    const std::string folder = "/proc/" + open.back();
    open.pop_back();
    const auto sizes = read_file(folder + "/statm", longest);
    if (!sizes) continue;
    const std::size_t pages = std::strtoull(sizes->c_str() + sizes->find(' ') + 1, nullptr, 10);
    total = total.value_or(0) + pages * ::sysconf(_SC_PAGESIZE);

    std::error_code gone;
    for (std::filesystem::directory_iterator task(folder + "/task", gone), end;
         !gone && task != end; task.increment(gone)) {
      const auto children = read_file(task->path() / "children", longest);
      if (!children) continue;
      for (const std::string_view child : split(*children, ' ')) {
        if (!child.empty()) open.emplace_back(child);
      }
    }
  }
  return total;
}

}  // namespace mcpkeep::process
