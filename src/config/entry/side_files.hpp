// The files that entries refer to, each read once however many entries name it.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "config/syntax/env_file.hpp"

namespace mcpkeep::config {

// Refuses anything but a regular file, since a pipe with no writer would hold up every server. The
// error gives the cause without the file's name.
Result<std::string> read_regular_file(const std::string& path, std::size_t limit);
// The same, and decodes the bytes.
Result<std::string> read_side_file(const std::string& path, std::size_t limit);

// Whether a file's bytes hold an ASCII word, even if they cannot be decoded.
bool holds_word(std::string bytes, std::string_view word);

class SideFiles {
 public:
  // The errors name the file.
  const Result<std::string>& text(const std::string& path);
  const Result<EnvFile>& env_file(const std::string& path, std::string_view home);
  // Every path that has been asked for, whether or not it could be read.
  std::vector<std::string> paths() const;

 private:
  std::map<std::string, Result<std::string>> texts_;
  std::map<std::string, Result<EnvFile>> env_files_;
};

}  // namespace mcpkeep::config
