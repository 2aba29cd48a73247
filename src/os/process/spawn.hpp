// The system calls behind a kept process. Those that block are for the worker.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/failure.hpp"
#include "base/launch.hpp"
#include "base/result.hpp"
#include "os/fd.hpp"
#include "os/process/keeper_program.hpp"

namespace mcpkeep::process {

// Our ends, all non-blocking.
struct Pipes {
  Fd input;
  Fd output;
  Fd errors;
};

struct Spawned {
  int keeper;  // or its bubblewrap
  Fd lifeline;
  Pipes pipes;
  // These two are for a confined one.
  Fd aside;  // see `read_aside`
  std::vector<std::string> guarded;
};

struct Aside {
  std::string text;
  int last_writer = 0;
};

struct SpawnTerms {
  Duration stop_grace;
  std::uint64_t open_files = 0;  // the server's soft limit, if it is not to inherit ours
};

// Starts a keeper and hands it the launch. It blocks, but on the server's own files only to plan a
// confinement: it is the keeper that enters the directory and looks for the program.
Result<Spawned, Failure> spawn(const KeeperProgram& program, const Launch& launch,
                               SpawnTerms terms);

// What has come on `Spawned::aside`: bubblewrap's complaints, and last a byte from the server's
// process. That tells its id, which the keeper knows only as it is inside.
Aside read_aside(int socket);

ExitStatus exit_status(int wait_status);

// For a server whose keeper was killed.
void kill_group(int server);

// How many bytes written to a pipe are still in it.
std::size_t unread_bytes(int pipe);

}  // namespace mcpkeep::process
