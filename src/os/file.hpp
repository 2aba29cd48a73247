// Whole-file reads and writes. They block, so a running loop leaves them to its worker.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace mcpkeep {

// An errno value. EFBIG means that the input is longer than the limit given.
struct FileError {
  int number;
};

Result<std::string, FileError> read_all(int fd, std::size_t limit);
Result<std::string, FileError> read_file(const std::string& path, std::size_t limit);

// These return 0 or an errno value.
[[nodiscard]] int write_all(int fd, std::string_view bytes);

// The same, but it waits even if whoever shares the descriptor has made it non-blocking.
[[nodiscard]] int write_patiently(int fd, std::string_view bytes);

enum class IfExists { replace, keep };

// A reader sees the old file or the new one, never a part. `keep` makes an old file an EEXIST.
[[nodiscard]] int write_file(const std::string& path, std::string_view bytes, unsigned mode,
                             IfExists if_exists = IfExists::replace);

// Likewise after a loss of power, and it returns only once the new file is on the disk.
[[nodiscard]] int write_file_durably(const std::string& path, std::string_view bytes,
                                     unsigned mode);

// Creates the folder and its missing parents, with mode 0700.
[[nodiscard]] int make_private_folder(const std::string& path);

// Unpredictable bytes from the system, as `2 * count` hexadecimal digits.
std::string random_hex(std::size_t count);

}  // namespace mcpkeep
