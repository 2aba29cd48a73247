// The event loop, which owns the clock. All state belongs to the thread that runs it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/clock.hpp"
#include "base/pinned.hpp"
#include "os/fd.hpp"

namespace mcpkeep::io {

inline constexpr std::size_t largest_read = std::size_t{256} * 1024;

class Loop : Pinned {
 public:
  Loop();
  ~Loop();

  Clock& clock();

  // Returns at the end of the turn in which `stop` is called, and can then be run again. Meanwhile
  // no write raises SIGPIPE.
  void run();
  void stop();

  // Runs `action` on the loop. The only member that other threads may call.
  void post(std::function<void()> action);

  // One read into the buffer that all descriptors share, so the bytes are valid until the next.
  // They are empty if there are none yet, and missing at the end of input or after an error.
  std::optional<std::string_view> read(int fd, std::size_t most = largest_read);

 private:
  friend class Watch;
  struct Core;

  std::unique_ptr<Core> core_;
};

// Owns a non-blocking descriptor and tells when it is ready. Each wait gives one call, so a reader
// that waits again after each read takes turns with all others. The calls may destroy the watch.
class Watch : Pinned {
 public:
  Watch(Loop& loop, Fd fd, std::function<void()> on_readable,
        std::function<void()> on_writable = {});
  ~Watch();

  int fd() const { return fd_.get(); }
  // Both do nothing if that wait is already under way.
  void wait_readable();
  void wait_writable();

 private:
  friend class Loop;
  struct State;

  Fd fd_;
  std::unique_ptr<State> state_;
};

}  // namespace mcpkeep::io
