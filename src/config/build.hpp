// Tells one build of a server from the next, by the files that it is made of: its executable, the
// scripts among its arguments, and its `watch` paths. It reads the disk and blocks.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/result.hpp"
#include "config/config.hpp"

namespace mcpkeep::config {

// It looks at each file once, so it serves one moment.
class Builds {
 public:
  Result<std::string> of(const Server& server);

 private:
  struct Sight {
    std::string stamp;  // empty if there is no such thing
    bool is_folder = false;
    bool is_executable = false;
    std::uint64_t inode = 0;
  };

  const Sight& look(const std::string& path);
  std::string program_stamp(const Launch& launch);
  std::string script_stamps(const Launch& launch);

  std::map<std::string, Sight> sights_;
  std::map<std::string, Result<std::string>> trees_;
};

}  // namespace mcpkeep::config
