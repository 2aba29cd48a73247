#include "config/source.hpp"
#include "os/path.hpp"

namespace mcpkeep::config {

std::string path_of(const Source& source, const ProcessContext& context) {
  if (source.is_text()) return {};
  return resolved(context.directory, with_home(source.name, value_of(context.environment, "HOME")));
}

}  // namespace mcpkeep::config
