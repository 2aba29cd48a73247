// Finds the processes that run the servers of the clients' entries, and what owns each of them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "commands/doctor/findings.hpp"

namespace mcpkeep::app::doctor {

struct Running {
  enum class Owner { client, mcpkeep, nobody };

  int pid = 0;      // of the top of its tree, which may be a launcher
  Reference entry;  // the first entry that it matches
  Owner owner = Owner::client;
  int parent = 0;
  std::string parent_name;
  std::size_t processes = 0;
  std::size_t resident_bytes = 0;
};

// In the order of their ids.
std::vector<Running> find_running(const std::vector<FileFinding>& findings);

}  // namespace mcpkeep::app::doctor
