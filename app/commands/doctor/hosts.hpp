// What the running daemons and each `serve` know about their servers that the files cannot tell. It
// starts nothing, and blocks for a limited time.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/launch.hpp"
#include "json/view.hpp"

namespace mcpkeep::app::doctor {

// A server with a failure, or with a variable that splits its conversations.
struct Trouble {
  std::string server;
  std::string directory;
  std::string host;  // "daemon" or "serve"
  int host_pid = 0;
  json::Text last_failure;  // an object, or null
  std::vector<std::string> per_conversation;
  std::string remedy;  // for those variables

  bool operator==(const Trouble&) const = default;
};

struct HostFindings {
  std::vector<Trouble> troubles;
  std::set<std::string> failed;       // the servers that have a failure and no process
  std::vector<std::string> problems;  // a sentence for each host that did not answer
};

HostFindings ask_hosts(const Environment& environment);

}  // namespace mcpkeep::app::doctor
