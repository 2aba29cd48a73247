// What keeps entries that run the same server from sharing one process, and what to do about it. It
// does no I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/load/inventory.hpp"
#include "json/write.hpp"

namespace mcpkeep::app::doctor {

// An entry, in its file.
struct EntryInFile {
  const config::File* file;
  const config::Item* item;

  // Whether its client starts it in whichever project is open.
  bool follows_project() const;
};

// Whether different programs start the two, which then pass on different variables.
bool are_different_clients(const EntryInFile& a, const EntryInFile& b);

// Whether the two can be started in one folder.
bool can_meet(const EntryInFile& a, const EntryInFile& b);

struct Participant {
  EntryInFile entry;
  std::optional<config::Server> server;  // as mcpkeep runs it; nothing if it is not adopted
};

// Both are clauses, which name variables and never show a value.
struct Obstacle {
  std::string reason;
  std::string remedy;
};

// None, if they will share a process.
std::vector<Obstacle> obstacles_to_sharing(const std::vector<Participant>& participants);

void write_obstacles(json::Writer& out, const std::vector<Obstacle>& obstacles);

}  // namespace mcpkeep::app::doctor
