// Detects a new build of a server from the files that it is made of: its executable, the scripts
// among its arguments, and its `watch` paths. It reads the disk and blocks.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "base/result.hpp"
#include "config/config.hpp"

namespace mcpkeep::config {

// An object caches what it finds about each file, so use a new one for each load.
class Builds {
 public:
  Result<std::string> of(const Server& server);
  // The files that the launch finds on its PATH: its command, the interpreter that a
  // `#!/usr/bin/env` line names, and the programs of an `sh -c` or `env`. Empty unless its `share`
  // spans agents.
  std::string found_programs(const Server& server);

 private:
  struct FileFacts {
    std::string stamp;  // empty unless it is a regular file
    bool is_folder = false;
    bool is_executable = false;
    std::uint64_t inode = 0;
  };

  const FileFacts& facts_of(const std::string& path);
  // Where the launch would find a command, or empty.
  const std::string& program_path(const std::string& command, const Launch& launch);
  const std::string& program_stamp(const std::string& command, const Launch& launch);
  std::string script_stamps(const Launch& launch);

  std::unordered_map<std::string, FileFacts> files_;
  std::unordered_map<std::string, std::string> programs_;  // by command, directory and PATH
  std::map<std::string, Result<std::string>> trees_;
};

}  // namespace mcpkeep::config
