// What the system lets a process see and do. A server that the daemon starts gets the daemon's.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace mcpkeep::process {

struct Surroundings {
  std::string namespaces;  // and the root folder
  std::string profile;     // of a security module that enforces one
  std::set<std::string> groups;
  std::uint64_t capabilities = 0;
  std::uint64_t system_call_filters = 0;
  bool may_gain_privileges = true;
};

// Nothing, if we may not look, or the process is gone.
std::optional<Surroundings> surroundings_of(int pid);
std::optional<Surroundings> own_surroundings();

// What a process in `from` would escape by having one in `to` act for it, or "".
std::string_view escape_between(const Surroundings& from, const Surroundings& to);

}  // namespace mcpkeep::process
