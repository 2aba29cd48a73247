#include "transport/stderr_file.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"
#include "os/path.hpp"

namespace mcpkeep::transport {

struct StderrFile::File {
  std::string path;
  Fd fd;

  // Returns 0 or an errno value.
  int append(std::string_view bytes) {
    if (!fd) {
      static_cast<void>(make_private_folder(folder_of(path)));
      auto opened = open_file(path, OpenMode::append);
      if (!opened) return opened.error().number;
      fd = std::move(*opened);
    }
    return write_all(fd.get(), bytes);
  }
};

StderrFile::StderrFile(io::Worker& worker, std::string path, const Log& log,
                       std::function<void()> on_caught_up)
    : worker_(worker),
      log_(log),
      on_caught_up_(std::move(on_caught_up)),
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
                if (!behind()) on_caught_up_();
              }));
}

bool StderrFile::behind() const {
  return backlog_ > mebibyte;
}

}  // namespace mcpkeep::transport
