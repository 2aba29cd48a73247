// How a server's tools differ from its pin, for a person to read.
#pragma once

#include <string>
#include <vector>

#include "cli/console.hpp"
#include "config/pins.hpp"

namespace mcpkeep::app {

struct ToolChange {
  std::string tool;
  std::string pinned;  // the definition nearest to it that has been accepted, or empty
  std::string seen;
  // the server lists it now; otherwise it was withheld from a client earlier
  bool is_listed = true;
};

// Sorted by name. `withheld` holds the definitions that were last withheld from clients.
std::vector<ToolChange> changes_from(const config::Definitions& accepted,
                                     const config::Definitions& listed,
                                     const config::Definitions& withheld);

// A changed tool's old definitions go, but for those that are still listed. Other tools stay.
config::Definitions with_changes(config::Definitions accepted, const config::Definitions& listed,
                                 const std::vector<ToolChange>& changes);

// Names exactly these changes, so that nothing is accepted but what was shown.
std::string id_of(const std::vector<ToolChange>& changes);

// A heading, then the lines of the definitions that differ, with a few around them. Characters that
// a terminal would not show are spelled out.
std::string difference_of(const ToolChange& change, const Style& style);

}  // namespace mcpkeep::app
