#include <unistd.h>

#include <cstdlib>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "os/file.hpp"
#include "os/file_status.hpp"
#include "os/process/memory.hpp"

namespace mcpkeep::process {
namespace {

std::optional<std::size_t> resident_bytes_in(const std::string& folder) {
  const auto sizes = read_file(folder + "/statm", kibibyte);
  if (!sizes) return std::nullopt;
  const std::size_t pages = std::strtoull(sizes->c_str() + sizes->find(' ') + 1, nullptr, 10);
  return pages * ::sysconf(_SC_PAGESIZE);
}

}  // namespace

std::optional<std::size_t> resident_bytes(int server) {
  std::optional<std::size_t> total;
  for (std::vector<std::string> open = {std::to_string(server)}; !open.empty();) {
    const std::string folder = "/proc/" + open.back();
    open.pop_back();
    const auto bytes = resident_bytes_in(folder);
    if (!bytes) continue;
    total = total.value_or(0) + *bytes;

    for (const std::string& task : list_folder(folder + "/task")) {
      // A kernel without CONFIG_PROC_CHILDREN lacks the file.
      const auto children = read_file(task + "/children", mebibyte);
      if (!children) continue;
      for (const std::string_view child : split(*children, ' ')) {
        if (!child.empty()) open.emplace_back(child);
      }
    }
  }
  return total;
}

std::size_t own_resident_bytes() {
  return resident_bytes_in("/proc/self").value_or(0);
}

}  // namespace mcpkeep::process
