#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/digest.hpp"
#include "base/fd.hpp"
#include "process/own_program.hpp"

namespace mcpkeep::process {
namespace {

std::string_view build_note_in(std::string_view notes) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    notes.remove_prefix(std::min(sizeof note + padded(note.n_namesz), notes.size()));
    if (note.n_type == NT_GNU_BUILD_ID) return notes.substr(0, note.n_descsz);
    notes.remove_prefix(std::min(padded(note.n_descsz), notes.size()));
  }
  return {};
}

// The first object is the program.
int find_build_note(dl_phdr_info* object, std::size_t, void* result) {
  std::string_view& found = *static_cast<std::string_view*>(result);
  for (int i = 0; i < object->dlpi_phnum && found.empty(); ++i) {
    const ElfW(Phdr)& segment = object->dlpi_phdr[i];
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
    const auto* const start = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    found = build_note_in({start, segment.p_memsz});
  }
  return 1;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::string own_build() {
  std::string_view note;
  ::dl_iterate_phdr(find_build_note, &note);
  return to_hex(note.substr(0, 4));
}

int run_detached(const std::vector<std::string>& arguments, const Environment& environment,
                 int handed) {
  std::vector<std::string> words = arguments;
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment)
    variables.emplace_back(name).append("=").append(value);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, handed, handed_descriptor);
  for (int fd = 0; fd < handed_descriptor; ++fd)
    ::posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, handed_descriptor + 1);
  ::posix_spawn_file_actions_addchdir_np(&actions, "/");
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = ::posix_spawn(&child, "/proc/self/exe", &actions, &attributes,
                                  pointers_to(words).data(), pointers_to(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  while (error == 0 && ::waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  return error;
}

void detach() {
  ::fcntl(handed_descriptor, F_SETFD, FD_CLOEXEC);
  ::prctl(PR_SET_NAME, "mcpkeep");
  if (::fork() != 0) ::_exit(0);
}

}  // namespace mcpkeep::process
