// Resolving a path one name at a time, since whoever can change any name on the way decides where
// it leads. It blocks.
#pragma once

#include <string>
#include <vector>

namespace mcpkeep::process {

struct Walk {
  struct Step {
    std::string path;    // with no link before its last name
    std::string target;  // of a link; empty for a folder
  };

  std::vector<Step> steps;  // the folders and links that were passed
  std::string end;          // without links, as far as it exists
  std::string last_folder;  // the one in which the last name was looked for
  int error = 0;            // why the end was not reached
  bool is_folder = false;
};

// `path` is absolute.
Walk walk(const std::string& path);

}  // namespace mcpkeep::process
