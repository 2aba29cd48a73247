// Stands in for libFuzzer: runs a target once on each file that is named, or is in a named folder.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "base/limits.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace {

std::vector<std::string> inputs(std::span<char*> arguments) {
  std::vector<std::string> paths;
  for (const char* const argument : arguments) {
    std::error_code not_a_folder;
    for (const auto& entry : std::filesystem::directory_iterator(argument, not_a_folder)) {
      paths.push_back(entry.path());
    }
    if (not_a_folder) paths.emplace_back(argument);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> paths = inputs({argv + 1, argv + argc});
  if (paths.empty()) {
    std::fputs("No input to replay: name a file, or a folder that holds some.\n", stderr);
    return 1;
  }
  for (const std::string& path : paths) {
    std::fprintf(stderr, "%s\n", path.c_str());
    const auto bytes = mcpkeep::read_file(path, 64 * mcpkeep::mebibyte);
    if (!bytes) {
      std::fprintf(stderr, "%s\n", mcpkeep::errno_text(bytes.error().number).c_str());
      return 1;
    }
    // A block of the exact size, so that the sanitizer sees a read past its end.
    const std::vector<std::uint8_t> input(bytes->begin(), bytes->end());
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
  return 0;
}
