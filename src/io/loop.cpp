#include "io/loop.hpp"

#include <unistd.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cerrno>
#include <vector>

#include "io/signals.hpp"

namespace mcpkeep::io {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using Descriptor = asio::posix::basic_stream_descriptor<Executor>;

struct Loop::Core {
  // Every event passes through here.
  template <typename Action>
  void turn(Action&& action) {
    clock.set(std::chrono::steady_clock::now());
    action();
    arm();
  }

  // The system timer is only ever moved forward. Calls end long before their deadlines, and waking
  // once for nothing is cheaper than a system call for each.
  void arm() {
    const std::optional<Time> next = clock.next();
    if (!next || due_posted) return;
    if (*next <= clock.now()) {
      due_posted = true;
      asio::post(context, [this] {
        due_posted = false;
        turn([this] { clock.fire_due(); });
      });
    } else if (!armed_for || *next < *armed_for) {
      armed_for = next;
      timer.expires_at(*next);
      timer.async_wait([this](boost::system::error_code moved) {
        if (moved) return;
        armed_for.reset();
        turn([this] { clock.fire_due(); });
      });
    }
  }

  Clock clock;
  asio::io_context context{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  asio::executor_work_guard<Executor> work{context.get_executor()};
  asio::steady_timer timer{context};
  std::optional<Time> armed_for;
  bool due_posted = false;
  std::vector<char> buffer = std::vector<char>(std::size_t{64} * 1024);  // all that a pipe holds
};

Loop::Loop() : core_(std::make_unique<Core>()) {
  core_->clock.set(std::chrono::steady_clock::now());
}

Loop::~Loop() = default;

Clock& Loop::clock() {
  return core_->clock;
}

void Loop::run() {
  const WithoutSigpipe quiet;
  core_->context.restart();
  core_->turn([] {});
  core_->context.run();
}

void Loop::stop() {
  // Posted, so that it also holds for a `run` that has not begun.
  asio::post(core_->context, [this] { core_->context.stop(); });
}

void Loop::post(std::function<void()> action) {
  asio::post(core_->context, [this, action = std::move(action)] { core_->turn(action); });
}

std::optional<std::string_view> Loop::read(int fd) {
  const ssize_t count = ::read(fd, core_->buffer.data(), core_->buffer.size());
  if (count > 0) return std::string_view(core_->buffer.data(), count);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::string_view();
  return std::nullopt;
}

struct Watch::State {
  struct Direction {
    std::function<void()> on_ready;
    bool waiting = false;
  };

  static void wait(const std::shared_ptr<State>& state, Direction& direction,
                   Descriptor::wait_type type) {
    if (std::exchange(direction.waiting, true)) return;
    state->descriptor.async_wait(type, [state, &direction](boost::system::error_code) {
      direction.waiting = false;
      if (state->descriptor.is_open()) state->core.turn(direction.on_ready);
    });
  }

  Loop::Core& core;
  Descriptor descriptor;
  Direction reading;
  Direction writing;
};

Watch::Watch(Loop& loop, Fd fd, std::function<void()> on_readable,
             std::function<void()> on_writable)
    : fd_(std::move(fd)),
      state_(std::make_shared<State>(State{*loop.core_,
                                           Descriptor(loop.core_->context, fd_.get()),
                                           {std::move(on_readable)},
                                           {std::move(on_writable)}})) {}

Watch::~Watch() {
  state_->descriptor.release();
}

void Watch::wait_readable() {
  State::wait(state_, state_->reading, Descriptor::wait_read);
}

void Watch::wait_writable() {
  State::wait(state_, state_->writing, Descriptor::wait_write);
}

}  // namespace mcpkeep::io
