// The options of `serve` that name secrets: its API keys, and what signs its sessions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command.hpp"

namespace mcpkeep::app {

struct Access {
  std::string session_secret;      // or empty
  std::vector<std::string> files;  // those that were named, as absolute paths
};

class AccessOptions {
 public:
  void describe(std::vector<Option>& options);
  // Reads the files.
  Result<Access> settle(const config::Caller& caller) const;

 private:
  Result<std::string> session_secret(const config::Caller& caller) const;

  std::optional<std::string> secret_file_;
};

}  // namespace mcpkeep::app
