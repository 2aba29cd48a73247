// Names of keys and variables: their characters, and slips in their spelling.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mcpkeep::config {

// The length of the shell's kind of name that `text` starts with, or 0.
std::size_t name_length(std::string_view text);

// With `_` for each character that is not an ASCII letter, a digit or one of `kept`.
std::string plain_word(std::string_view text, std::string_view kept = "");

// In single quotes, unless a shell takes it as it is.
std::string shell_word(std::string_view word);

// Whether the text starts as `C:\`, `C:/` or `.\name` do.
bool is_windows_path(std::string_view path);

// Finds the name that a word is a slip for. Case, `_` and `-` count for nothing.
class NearMisses {
 public:
  explicit NearMisses(std::vector<std::string_view> names);

  std::optional<std::string_view> meant_by(std::string_view word) const;

 private:
  std::vector<std::string_view> names_;
  std::vector<std::string> folded_;
};

}  // namespace mcpkeep::config
