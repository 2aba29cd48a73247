// Which servers a Host has. The keys are those of docs/config.md.
#pragma once

#include <chrono>
#include <map>
#include <mcpkeep/result.hpp>
#include <optional>
#include <string>
#include <vector>

namespace mcpkeep::v1 {

// One entry of a config. `args` and `env` reach the server as they are, and no `${NAME}` in any
// member but `more` is replaced.
struct ServerConfig {
  std::string name{};
  std::string command{};
  std::vector<std::string> args{};
  std::map<std::string, std::string> env{};  // added to what it inherits
  std::string cwd{};
  std::string url{};  // in place of a command
  std::map<std::string, std::string> headers{};
  std::optional<std::chrono::milliseconds> timeout{};
  std::optional<std::chrono::milliseconds> idle_timeout{};
  std::string more{};  // any other keys, as a JSON object: {"deny_tools": ["write_*"]}
};

// The first three members are layers, and a later entry replaces an earlier one of its name. With
// none of them there are no servers: no file is looked for.
struct Config {
  std::vector<std::string> files{};  // in the format of any client that mcpkeep reads
  std::string json{};                // the text of such a file
  std::vector<ServerConfig> servers{};
  // Where relative paths start, but for those inside files. By default the current directory.
  std::string directory{};
  // What servers inherit and `${NAME}` reads. By default the program's own, as it is now.
  std::optional<std::map<std::string, std::string>> environment{};
};

}  // namespace mcpkeep::v1
