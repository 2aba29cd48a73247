// The `share` and `env_vars` of an entry's wrapper. A client hands the wrapper the entry's
// variables mixed with its own, so `env_vars` must name those of the entry. It does no I/O.
#pragma once

#include <string>
#include <vector>

#include "config/load/inventory.hpp"

namespace mcpkeep::app::adopt {

using Settings = std::vector<config::Wrapper::Setting>;

struct Sharing {
  config::Share share = config::Share::project;  // or `user`
  std::vector<std::string> variables;            // names or globs, beside the entry's own
};

config::Share share_in(const Settings& settings);

// The names and globs of `env_vars`.
std::vector<std::string> named_variables(const Settings& settings);

// The variables that the entry sets or its command names, and that a wrapper with these settings
// would not pass on, or would take for incidental.
std::vector<std::string> unnamed_variables(const config::Item& item, const Settings& settings);

// What plain `adopt` gives the entry's wrapper, whether or not the entry has one yet.
Settings plain_settings(const config::Item& item);

Settings with_sharing(Settings settings, const config::Item& item, const Sharing& sharing);

// Undoes `with_sharing`, for a wrapper that had the settings `earlier`.
Settings without_sharing(Settings settings, const Settings& earlier);

}  // namespace mcpkeep::app::adopt
