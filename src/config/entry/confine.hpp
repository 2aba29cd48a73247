// Reads an entry's "network" and "confine", and lists mcpkeep's own files that a confined server
// must not touch.
#pragma once

#include "base/confinement.hpp"
#include "config/entry/entry.hpp"

namespace mcpkeep::config {

Confinement read_confinement(Entry& entry);

// Adds mcpkeep's own files to each confinement. Call it last in a load, when the config lists every
// file.
void protect_own_files(Config& config, const LoadOptions& options, Loading& loading);

}  // namespace mcpkeep::config
