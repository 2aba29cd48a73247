#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "os/charset.hpp"

namespace mcpkeep {

Converted convert_text(std::string_view bytes, const char* from, const char* to) {
  iconv_t converter = ::iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return {};
  Converted result;
  char* input = const_cast<char*>(bytes.data());  // iconv only reads it
  std::size_t input_left = bytes.size();
  for (bool is_full = true; is_full;) {
    std::array<char, 16384> block;
    char* output = block.data();
    std::size_t output_left = block.size();
    is_full = ::iconv(converter, &input, &input_left, &output, &output_left) == SIZE_MAX &&
              errno == E2BIG;
    result.bytes.append(block.data(), output);
  }
  ::iconv_close(converter);
  result.is_whole = input_left == 0;
  return result;
}

}  // namespace mcpkeep
