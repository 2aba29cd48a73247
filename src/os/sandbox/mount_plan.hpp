// The files as a confined server is to see them, worked out from the disk at each start. It blocks.
#pragma once

#include <map>
#include <set>
#include <string>

#include "base/failure.hpp"
#include "base/launch.hpp"
#include "base/result.hpp"

namespace mcpkeep::process {

// No path here goes through a link.
struct MountPlan {
  enum class Cover {
    read,
    write,
    scratch,    // an empty folder of the server's own
    no_folder,  // an empty one that stays so
    no_file,
    devices,    // the few that every program needs
    processes,  // its own
  };

  // Each holds below its path, down to the next. A folder sorts before what is in it.
  std::map<std::string, Cover> covers;
  // What is to be made in scratch folders, for paths to lead where they do outside.
  std::set<std::string> folders;
  std::map<std::string, std::string> links;
  // Folders that must not be renamed, as a protected path leads through them.
  std::set<std::string> fixed;
  // A cover is lost when its file is replaced from outside. The keeper watches these for that.
  std::set<std::string> guarded;

  Cover cover_of(std::string path) const;
  // Whether the server finds at `path`, which may have links, what we do.
  bool shows(const std::string& path) const;
};

// It makes those of our own folders that the server could otherwise see being made.
Result<MountPlan, Failure> plan_mounts(const Launch& launch);

Failure cannot_confine(const std::string& why, std::string hint);

}  // namespace mcpkeep::process
