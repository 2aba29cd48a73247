// What a server's process may touch. Paths are absolute, and their links are followed at each
// start.
#pragma once

#include <string>
#include <vector>

namespace mcpkeep {

struct Confinement {
  bool network = true;

  // If set, the system's files are read-only, and the only user files visible are those listed.
  bool limits_files = false;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  std::vector<std::string> emptied;  // the user's folders, which appear empty

  // These lists override all of the above.
  std::vector<std::string> own_folders;  // hidden; created first if they are missing
  std::vector<std::string> hidden;       // files or folders, which need not exist
  std::vector<std::string> read_only;

  bool is_asked_for() const { return !network || limits_files; }

  bool operator==(const Confinement&) const = default;
};

}  // namespace mcpkeep
