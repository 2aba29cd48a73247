// The validating scanner: the only way from untrusted bytes to a View. It is not recursive, takes
// time linear in the text, and allocates nothing for ordinary depths.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.hpp"
#include "json/view.hpp"

namespace mcpkeep::json {

struct Scanned {
  View value;
  bool has_space = false;  // between tokens: see append_compact
  // Both are tolerated, as real servers write them. Strict readers need `repaired`.
  bool has_bad_utf8 = false;
  bool has_lone_surrogate = false;
};

struct ScanError {
  std::size_t offset;
  std::string_view problem;  // a fixed phrase: it never quotes the text, which may hold secrets
  bool too_deep = false;
};

// RFC 8259, with at most `max_depth` containers inside one another.
Result<Scanned, ScanError> scan(std::string_view text, std::size_t max_depth);

// Both count from 1; the column counts characters.
struct Position {
  std::size_t line;
  std::size_t column;
};

Position position_of(std::string_view text, std::size_t offset);

}  // namespace mcpkeep::json
