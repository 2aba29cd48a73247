// Where `--save` puts a result's binary blocks. The names are ours, and no file is ever replaced.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "shell/blocks.hpp"

namespace mcpkeep::app {

class SaveFolder {
 public:
  SaveFolder(std::string path, std::string_view tool);

  // Creates it. This comes before the call, whose result would otherwise have nowhere to go.
  std::optional<Error> prepare() const;

  // Writes `TOOL-N.EXTENSION`, with the first N that is free, and returns its path.
  Result<std::string> save(const BinaryBlock& block);

 private:
  std::string path_;
  std::string stem_;
  std::size_t number_ = 0;
};

}  // namespace mcpkeep::app
