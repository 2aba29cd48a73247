// What the fuzz targets share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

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

}  // namespace mcpkeep::fuzz
