// The user's named keys on disk. It blocks.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "auth/key_format.hpp"
#include "base/launch.hpp"

namespace mcpkeep::auth {

// A gateway judges no request by a look at the file that is older than this, and a change is
// reported only after this long. So a change holds for every request that follows it.
inline constexpr Duration key_lease{50};

class KeyStore {
 public:
  explicit KeyStore(const Environment& environment);

  // Empty if there is no home.
  const std::string& path() const { return path_; }
  // Differs once the file has been changed, replaced or removed.
  std::string stamp() const;
  // None, if there is no file. The error names the file and the way out.
  Result<NamedKeys> read() const;
  // Reads, edits and writes them, while others who would do so wait.
  std::optional<Error> change(const std::function<std::optional<Error>(NamedKeys&)>& edit) const;

 private:
  std::string config_folder_;
  std::string path_;
};

}  // namespace mcpkeep::auth
