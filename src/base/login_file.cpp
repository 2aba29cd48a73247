#include "base/login_file.hpp"

#include "base/digest.hpp"

namespace mcpkeep {

std::string login_stem(const Remote& remote) {
  return remote.oauth.folder + "/" + to_hex(sha256(remote.url).substr(0, 16));
}

}  // namespace mcpkeep
