#include "transport/stderr_file.hpp"

#include <fcntl.h>

#include <cerrno>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"

namespace mcpkeep::transport {

struct StderrFile::File {
  std::string path;
  Fd fd;

  // Returns 0 or an errno value.
  int append(std::string_view bytes) {
    if (!fd) {
      static_cast<void>(make_private_folder(path.substr(0, path.rfind('/'))));
      // Non-blocking, or a pipe that nobody reads would stop the worker.
      constexpr int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
      const int opened = ::open(path.c_str(), flags, 0600);
      if (opened < 0) return errno;
      fd.reset(opened);
    }
    return write_all(fd.get(), bytes);
  }
};

StderrFile::StderrFile(io::Worker& worker, std::string path, const Log& log,
                       std::function<void()> on_room)
    : worker_(worker),
      log_(log),
      on_room_(std::move(on_room)),
      file_(std::make_shared<File>(File{std::move(path)})) {
  append({});
}

void StderrFile::append(std::string_view bytes) {
  backlog_ += bytes.size();
  worker_.run([file = file_, copy = std::string(bytes)] { return file->append(copy); },
              alive_.guard([this, size = bytes.size()](int error) {
                backlog_ -= size;
                if (error != 0 && !std::exchange(warned_, true)) {
                  log_(Level::warn, "cannot write to its stderr_file {}: {}", quote(file_->path),
                       errno_text(error));
                }
                if (!behind()) on_room_();
              }));
}

bool StderrFile::behind() const {
  return backlog_ > mebibyte;
}

}  // namespace mcpkeep::transport
