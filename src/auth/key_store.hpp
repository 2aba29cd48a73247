// The user's named keys on disk. It blocks.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "auth/key_format.hpp"
#include "base/launch.hpp"

namespace mcpkeep::auth {

// A gateway authorizes no request with keys that it read longer ago than this, and `change` returns
// only after this long. So a change applies to every request that follows it.
inline constexpr Duration key_lease{50};

class KeyStore {
 public:
  explicit KeyStore(const Environment& environment);

  // Empty if there is no home.
  const std::string& path() const { return path_; }
  // Differs once the file has been changed, replaced or removed.
  std::string stamp() const;
  // Returns no keys if there is no file. An error names the file and the fix.
  Result<NamedKeys> read() const;
  // Reads, edits and writes the keys under a lock, for which other processes wait.
  std::optional<Error> change(const std::function<std::optional<Error>(NamedKeys&)>& edit) const;

 private:
  std::string config_folder_;
  std::string path_;
};

}  // namespace mcpkeep::auth
