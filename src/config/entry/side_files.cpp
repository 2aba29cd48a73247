#include "config/entry/side_files.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "config/syntax/encoding.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"
#include "os/file_status.hpp"

namespace mcpkeep::config {
namespace {

// Linux passes no more than this to a program.
constexpr std::size_t max_bytes = 6 * mebibyte;

Result<std::string> read_named_file(const std::string& path) {
  auto bytes = read_regular_file(path, max_bytes);
  if (!bytes) {
    return Error{
        fmt::format("cannot read {}: {}; correct the path", quote(path), bytes.error().message)};
  }
  auto text = decoded(std::move(*bytes));
  if (text) return std::move(*text);
  return Error{fmt::format("{}:{}: {}", printable_line(path), text.error().position.line,
                           text.error().problem)};
}

Result<EnvFile> parsed(const Result<std::string>& text, const std::string& path,
                       std::string_view home) {
  if (!text) return text.error();
  auto file = parse_env_file(*text, home);
  if (file) return std::move(*file);
  return Error{
      fmt::format("{}:{}: {}", printable_line(path), file.error().line, file.error().problem)};
}

}  // namespace

Result<std::string> read_regular_file(const std::string& path, std::size_t limit) {
  if (exists(path) && !is_regular_file(path)) return Error{"it is not a regular file"};
  auto bytes = read_file(path, limit);
  if (bytes) return std::move(*bytes);
  const int number = bytes.error().number;
  return Error{number == EFBIG ? fmt::format("it is over {} bytes", limit) : errno_text(number)};
}

Result<std::string> read_side_file(const std::string& path, std::size_t limit) {
  auto bytes = read_regular_file(path, limit);
  if (!bytes) return bytes;
  auto text = decoded(std::move(*bytes));
  if (text) return std::move(*text);
  return Error{fmt::format("line {}: {}", text.error().position.line, text.error().problem)};
}

bool holds_word(std::string bytes, std::string_view word) {
  // UTF-16 and UTF-32 pad an ASCII character with NULs.
  std::erase(bytes, '\0');
  return bytes.find(word) != std::string::npos;
}

const Result<std::string>& SideFiles::text(const std::string& path) {
  if (const auto known = texts_.find(path); known != texts_.end()) return known->second;
  return texts_.emplace(path, read_named_file(path)).first->second;
}

const Result<EnvFile>& SideFiles::env_file(const std::string& path, std::string_view home) {
  if (const auto known = env_files_.find(path); known != env_files_.end()) return known->second;
  return env_files_.emplace(path, parsed(text(path), path, home)).first->second;
}

std::vector<std::string> SideFiles::paths() const {
  std::vector<std::string> paths;
  paths.reserve(texts_.size());
  for (const auto& [path, text] : texts_) paths.push_back(path);
  return paths;
}

}  // namespace mcpkeep::config
