#include <unistd.h>

#include <cstdlib>

#include "base/file.hpp"
#include "process/own_memory.hpp"

namespace mcpkeep::process {

std::size_t own_resident_bytes() {
  const auto sizes = read_file("/proc/self/statm", 1024);
  if (!sizes) return 0;
  const std::size_t pages = std::strtoull(sizes->c_str() + sizes->find(' ') + 1, nullptr, 10);
  return pages * ::sysconf(_SC_PAGESIZE);
}

}  // namespace mcpkeep::process
