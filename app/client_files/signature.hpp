// What an entry and a running process have in common if they are the same server.
#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "base/launch.hpp"
#include "client_files/run_target.hpp"

namespace mcpkeep::app::doctor {

struct Signature {
  std::string name;  // a file's absolute path, or the name of a package, a module or a program
  std::string args;  // with spaces between, as a process that sets its title shows them
  bool is_package = false;

  auto operator<=>(const Signature&) const = default;
};

// The command, then its arguments.
std::vector<std::string> words_of(const Launch& launch);

// `words` is not empty. Relative paths start from `directory`.
Signature signature_of(std::span<const std::string> words, const std::string& directory);

// Whether a process with the signature `seen` runs the program of `entry`, whatever its arguments.
bool runs_program_of(const Signature& seen, const Signature& entry);

}  // namespace mcpkeep::app::doctor
