#include "config/source.hpp"

#include "config/paths.hpp"

namespace mcpkeep::config {

std::string path_of(const Source& source, const ProcessContext& caller) {
  if (source.is_text()) return {};
  return resolved(caller.directory, with_home(source.name, caller.environment));
}

}  // namespace mcpkeep::config
