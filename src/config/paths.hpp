// The functions of src/os for paths, under the names that two commands still use.
#pragma once

#include "os/file_status.hpp"
#include "os/path.hpp"

namespace mcpkeep::config {

using mcpkeep::folder_of;
using mcpkeep::is_regular_file;
using mcpkeep::resolved;

inline std::string with_home(std::string_view text, const Environment& environment) {
  return mcpkeep::with_home(text, value_of(environment, "HOME"));
}

}  // namespace mcpkeep::config
