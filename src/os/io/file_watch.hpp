// Tells when files may have changed: written, renamed into place, or reached through a link that
// now points elsewhere. It costs no wake-up while nothing happens in their folders. Loop thread
// only.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "os/io/stream.hpp"

namespace mcpkeep::io {

class FileWatch;

// The system's source of file events. A user may have only a few, so all watches share one, which
// must outlive them.
class FileEvents : Pinned {
 public:
  explicit FileEvents(Loop& loop);

 private:
  friend class FileWatch;

  void on_events(std::string_view bytes);

  Loop& loop_;
  Stream source_;                                // opened for the first watch
  std::map<int, std::set<FileWatch*>> folders_;  // by the system's number for each
};

class FileWatch : Pinned {
 public:
  // `on_change` comes when the files have been quiet for a moment, and may destroy the watch.
  FileWatch(FileEvents& events, std::function<void()> on_change);
  ~FileWatch();

  // Replaces what is watched. The paths are absolute, and need not exist. Returns 0 or an errno
  // value.
  int watch(std::vector<std::string> paths);

 private:
  friend class FileEvents;
  using Names = std::map<int, std::set<std::string, std::less<>>>;  // by folder

  int follow(const std::string& path);
  void unwatch(const Names& old);
  void on_event();

  FileEvents& events_;
  std::function<void()> on_change_;
  std::vector<std::string> paths_;
  Names names_;
  Time first_event_;
  Timer quiet_;
};

}  // namespace mcpkeep::io
