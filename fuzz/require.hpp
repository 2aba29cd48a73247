// What the fuzz targets share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "json/scan.hpp"

namespace mcpkeep::fuzz {

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Unlike `assert`, it holds in every build.
inline void require(bool holds, const char* invariant) {
  if (holds) return;
  std::fprintf(stderr, "Broken invariant: %s\n", invariant);
  std::abort();
}

// Whether the strictest of readers would take the text.
inline bool is_strict_json(std::string_view text) {
  const auto scanned = json::scan(text, SIZE_MAX);
  return scanned && !scanned->has_bad_utf8 && !scanned->has_lone_surrogate;
}

}  // namespace mcpkeep::fuzz
