// The files of web/, which cmake/WebFiles.cmake builds into the binary.
#pragma once

#include <span>
#include <string_view>

namespace mcpkeep::front {

struct WebFile {
  std::string_view name;
  std::string_view text;
};

std::span<const WebFile> web_files();

}  // namespace mcpkeep::front
