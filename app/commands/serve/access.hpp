// The options of `serve` that name secrets: its API keys, and what signs its sessions.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "serve/key_watch.hpp"

namespace mcpkeep::app {

// Overwrites the values of --api-key, which any user could read in `ps`.
void blank_keys(std::span<char*> arguments);

struct Access {
  serve::KeySources sources;
  auth::Keys keys;                 // the keys that the sources hold now
  std::string session_secret;      // or empty
  std::vector<std::string> files;  // those that were named, as absolute paths
};

class AccessOptions {
 public:
  void describe(std::vector<Option>& options);
  // Reads the files.
  Result<Access> settle(const config::ProcessContext& context) const;

 private:
  std::optional<Error> take_admin_keys(const config::ProcessContext& context, Access& access) const;
  Result<std::string> session_secret(const config::ProcessContext& context) const;

  std::vector<std::string> keys_;
  std::vector<std::string> key_files_;
  std::optional<std::string> secret_file_;
};

}  // namespace mcpkeep::app
