// Servers' processes, each under a keeper. Loop thread only.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "base/alive.hpp"
#include "io/loop.hpp"
#include "io/worker.hpp"
#include "process/spawn.hpp"

namespace mcpkeep::process {

class Keeper;

// Owns the keepers, which outlive their Process objects until the whole tree has ended.
class Keepers : Pinned {
 public:
  // `open_files` is the servers' soft limit, for a host that has raised its own; or 0.
  Keepers(io::Loop& loop, io::Worker& worker, std::uint64_t open_files);
  // Keepers that are left end their servers by themselves.
  ~Keepers();

  // Calls `done` from the loop once no process of any server is left.
  void when_all_ended(std::function<void()> done);

 private:
  friend class Keeper;
  friend class Process;

  void remove(const Keeper& keeper);

  io::Loop& loop_;
  io::Worker& worker_;
  std::uint64_t open_files_;
  std::shared_ptr<const KeeperProgram> program_;  // shared with spawns under way on the worker
  std::list<Keeper> keepers_;
  std::function<void()> all_ended_;
  Timer check_;
};

class Process : Pinned {
 public:
  // Called from the loop. They must not destroy the process.
  class Listener {
   public:
    virtual void on_started(Pipes pipes) = 0;
    // One of these two is the last call.
    virtual void on_not_started(Failure failure) = 0;
    virtual void on_exited(ExitStatus status) = 0;

   protected:
    ~Listener() = default;
  };

  Process(Keepers& keepers, const Launch& launch, Duration stop_grace, Listener& listener);
  // Stops it, without waiting.
  ~Process();

  // Starts the grace period, after which the tree gets SIGTERM and then SIGKILL. Closing the
  // server's stdin is for whoever holds it.
  void stop();

  std::optional<int> pid() const { return pid_; }

 private:
  friend class Keeper;

  Listener& listener_;
  Keeper* keeper_;  // until the last call
  std::optional<int> pid_;
};

// The host's side of one keeper. Private to this layer.
class Keeper : Pinned {
 public:
  Keeper(Keepers& keepers, Process& owner, const Launch& launch, Duration stop_grace);

  void stop();
  void disown() { owner_ = nullptr; }

 private:
  enum class State { spawning, starting, running, refused, exited };

  void on_spawned(Result<Spawned, Failure> spawned);
  void on_readable();
  void on_report(int event, int value, ExitStatus status);
  void on_lifeline_end();
  Process::Listener* take_listener();

  Keepers& keepers_;
  Process* owner_;
  Launch launch_;
  State state_ = State::spawning;
  bool stop_asked_ = false;
  int pid_ = 0;
  int server_ = 0;
  Pipes pipes_;  // until the server has started
  std::optional<io::Watch> lifeline_;
  std::string unread_;
  Alive alive_;
};

}  // namespace mcpkeep::process
