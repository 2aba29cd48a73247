// From the bytes that an editor saved to UTF-8 text, and changes to that text back to bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace mcpkeep::config {

// Converts UTF-16 and UTF-32, with or without a byte order mark, drops the mark, and ends every
// line with a line feed alone. Any other bytes stay as they are: see is_utf8.
std::string decoded(std::string bytes);

// Replaces the part of a decoded text between two offsets.
struct Edit {
  std::size_t from;
  std::size_t to;
  std::string text;
};

// Makes edits of `decoded(bytes)`, which must not overlap, in the bytes themselves. New text gets
// their encoding and their first line's end, and no other byte changes.
std::string edited(std::string_view bytes, std::vector<Edit> edits);

// Text that is copied from a web page brings no-break and zero-width spaces along. This is the
// length of the one that `text`, which is not empty, starts with, or 0.
std::size_t invisible_length(std::string_view text);

}  // namespace mcpkeep::config
