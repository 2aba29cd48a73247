#include "shell/save_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "base/text.hpp"
#include "config/words.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"

namespace mcpkeep::app {

SaveFolder::SaveFolder(std::string path, std::string_view tool)
    : path_(std::move(path)), stem_(config::plain_word(tool.substr(0, 64))) {}

std::optional<Error> SaveFolder::prepare() const {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (!error && ::access(path_.c_str(), W_OK | X_OK) == 0) return std::nullopt;
  return Error{fmt::format("--save: cannot write in {}: {}", quote(path_),
                           errno_text(error ? error.value() : errno))};
}

Result<std::string> SaveFolder::save(const BinaryBlock& block) {
  const auto bytes = decode_any_base64(block.base64.string());
  if (!bytes) return Error{"its data is not base64; --json shows it as it came"};
  for (;;) {
    std::string path = fmt::format("{}{}{}-{}.{}", path_, path_.ends_with('/') ? "" : "/", stem_,
                                   ++number_, block.extension);
    const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file && errno == EEXIST) continue;
    const int error = file ? write_all(file.get(), *bytes) : errno;
    if (error == 0) return path;
    if (file) ::unlink(path.c_str());
    return Error{fmt::format("cannot write {}: {}", quote(path), errno_text(error))};
  }
}

}  // namespace mcpkeep::app
