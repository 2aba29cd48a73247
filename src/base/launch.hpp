// Everything that defines a stdio server's process. Nothing is added from our own process later.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/confinement.hpp"

namespace mcpkeep {

using Environment = std::map<std::string, std::string, std::less<>>;

// The variable's value, or "" if it is not set.
inline std::string_view value_of(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string_view() : found->second;
}

struct Launch {
  std::string command;  // a path, relative to `directory`, or a name to find on the launch's PATH
  std::vector<std::string> args;
  std::string directory;          // absolute
  Environment environment;        // complete
  std::string stderr_file;        // absolute, or empty
  std::optional<unsigned> umask;  // if it is not to inherit ours
  Confinement confinement;
  std::vector<std::string> secrets;  // values above that must be masked in output

  bool operator==(const Launch&) const = default;
};

}  // namespace mcpkeep
