// JSON Pointer, as in a schema's `$ref`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mcpkeep::json {

// The member's name that one step stands for: `~1` is a slash, and `~0` a tilde.
inline std::string unescaped_step(std::string_view step) {
  std::string name;
  for (std::size_t at = 0; at < step.size(); ++at) {
    const bool is_escape = step[at] == '~' && at + 1 < step.size();
    name += !is_escape ? step[at] : step[++at] == '1' ? '/' : '~';
  }
  return name;
}

}  // namespace mcpkeep::json
