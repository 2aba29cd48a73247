// Tells when a descriptor is ready. Windows has no readiness for pipes, so code outside src/os uses
// Stream and Listener instead. The one exception is http::Multi: libcurl reads and writes its
// sockets itself, and its multi interface must be told when it can. Loop thread only.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "os/io/loop.hpp"

namespace mcpkeep::io {

// Each wait gives one call, so a reader that waits again after each read takes turns with all
// others. The callbacks may destroy the watch.
class Watch : Pinned {
 public:
  Watch(Loop& loop, Fd fd, std::function<void()> on_readable,
        std::function<void()> on_writable = {});
  ~Watch();

  int fd() const { return fd_.get(); }
  // Both do nothing if that wait is already under way.
  void wait_readable();
  void wait_writable();
  void cancel_readable();

  // A place to read into. All watches of a loop share it, so the next read overwrites it.
  std::span<char> buffer() const;

 private:
  friend class Loop;
  struct State;

  Fd fd_;
  std::unique_ptr<State> state_;
};

}  // namespace mcpkeep::io
