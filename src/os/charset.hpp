// Converting text between character encodings.
#pragma once

#include <string>
#include <string_view>

namespace mcpkeep {

struct Converted {
  std::string bytes;  // up to the first character that could not be converted
  bool is_whole = false;
};

// The encodings are named as in "UTF-8" and "UTF-16LE". A byte order mark is converted like any
// other character.
Converted convert_text(std::string_view bytes, const char* from, const char* to);

}  // namespace mcpkeep
