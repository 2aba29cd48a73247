// Writes to a descriptor of the program's, without ever waiting for it and without changing the
// flags that the program shares with us. Loop thread only.
#pragma once

#include <cstddef>
#include <string_view>

#include "os/io/stream.hpp"

namespace mcpkeep::library {

class StderrCopy : Pinned {
 public:
  StderrCopy(io::Loop& loop, Fd fd);

  // One or more lines, without the last LF.
  void add(std::string_view lines);

 private:
  void report_losses();

  std::size_t lost_lines_ = 0;
  io::Stream output_;
};

}  // namespace mcpkeep::library
