// Whether a server depends on the project that it is started in. If it does not, one process in the
// home folder can serve all projects. It reads the disk and blocks.
#pragma once

#include <set>
#include <string>

#include "config/load/inventory.hpp"

namespace mcpkeep::app::adopt {

// Whether the entry runs one of the packages that are known not to use their folder.
bool runs_independent_package(const config::Item& item);

enum class Evidence {
  certain,   // for a server that the user says is independent
  possible,  // whatever could be a relative path counts
};

// What ties the entry to its project, as a clause. Empty if nothing does. `projects` are the
// folders in which a client may start it.
std::string tie_to_project(const config::Item& item, const std::set<std::string>& projects,
                           Evidence evidence);

}  // namespace mcpkeep::app::adopt
