// From the bytes of a file to UTF-8 text, and from changes of that text back to bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "config/syntax/document.hpp"

namespace mcpkeep::config {

// The bytes must be UTF-8, or the UTF-16 or UTF-32 that their byte order mark names. The text has
// no such mark, and each of its lines ends in a line feed alone.
Result<std::string, SyntaxError> decoded(std::string bytes);

// Replaces the part of a decoded text between two offsets.
struct Edit {
  std::size_t from;
  std::size_t to;
  std::string text;
};

// Applies edits of `decoded(bytes)`, which must not overlap, to the bytes. New text gets the file's
// encoding and the ending of its first line, and no other byte changes.
std::string edited(std::string_view bytes, std::vector<Edit> edits);

// Text that is copied from a web page may hold no-break and zero-width spaces. Returns the length
// of such a space at the start of `text`, which must not be empty, or 0.
std::size_t invisible_length(std::string_view text);

}  // namespace mcpkeep::config
