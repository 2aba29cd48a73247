// All that decides what a stdio server's process is. Nothing is taken from our own process later.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/confinement.hpp"

namespace mcpkeep {

using Environment = std::map<std::string, std::string, std::less<>>;

struct Launch {
  std::string command;  // a path, relative to `directory`, or a name to find on the launch's PATH
  std::vector<std::string> args;
  std::string directory;          // absolute
  Environment environment;        // complete
  std::string stderr_file;        // absolute, or empty
  std::optional<unsigned> umask;  // if it is not to inherit ours
  Confinement confinement;
  std::vector<std::string> secrets;  // values in the above that their origin marks as secret

  bool operator==(const Launch&) const = default;
};

}  // namespace mcpkeep
