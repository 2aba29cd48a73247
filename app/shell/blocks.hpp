// A tool's result taken apart: its text, and the blocks that hold bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "json/view.hpp"

namespace mcpkeep::app {

// An image, a sound or an embedded file. It borrows from the result.
struct BinaryBlock {
  std::string label;           // "image: image/png, 68 bytes"
  std::string_view extension;  // one of ours, never the server's text
  json::View base64;
};

struct ResultParts {
  std::string text;
  std::vector<BinaryBlock> binaries;
};

ResultParts parts_of(json::View result);

// Takes both alphabets, with or without padding and line breaks.
std::optional<std::string> decode_any_base64(std::string text);

}  // namespace mcpkeep::app
