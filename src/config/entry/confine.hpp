// An entry's "network" and "confine", and what of mcpkeep's own such a server must not touch.
#pragma once

#include "base/confinement.hpp"
#include "config/entry/entry.hpp"

namespace mcpkeep::config {

Confinement read_confinement(Entry& entry);

// Completes each confinement. It comes last in a load, when the config lists every file.
void protect_own_files(Config& config, const LoadOptions& options, Loading& loading);

}  // namespace mcpkeep::config
