// The complete environment of an entry's process.
#pragma once

#include <set>
#include <span>
#include <string>

#include "config/entry/entry.hpp"
#include "config/variable_kinds.hpp"

namespace mcpkeep::config {

// The given variables without mcpkeep's own secrets.
Environment inheritable(const Environment& environment);

// The variables outside the baseline that a command reads by name: `${NAME}`, `$NAME` after a
// shell's `-c`, and a container's `-e NAME` or `--env NAME`.
std::set<std::string> variables_named_in(std::span<const std::string> words);

// Sets the launch's environment (what is inherited, then `env_vars`, `envFile` and `env`), and the
// server's declared variables and conversation secrets. Its `share` must be set.
void read_environment(Entry& entry, const std::string& directory, Server& server);

// Warns of text such as `<YOUR_TOKEN>`, left over from a server's instructions.
void warn_of_placeholder(Entry& entry, const Field& field, std::string_view text);

}  // namespace mcpkeep::config
