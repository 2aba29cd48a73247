#include "config/source.hpp"
#include "os/path.hpp"

namespace mcpkeep::config {

std::string path_of(const Source& source, const ProcessContext& caller) {
  if (source.is_text()) return {};
  return resolved(caller.directory, with_home(source.name, value_of(caller.environment, "HOME")));
}

}  // namespace mcpkeep::config
