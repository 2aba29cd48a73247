// The loop, on epoll. A descriptor stays registered from one wait to the next, so a call costs no
// system calls but those that move its bytes and wait for them.
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>
#include <system_error>
#include <vector>

#include "os/io/loop.hpp"
#include "os/io/signals.hpp"

namespace mcpkeep::io {
namespace {

int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

void drain(const Fd& counter) {
  eventfd_t count = 0;
  ::eventfd_read(counter.get(), &count);
}

}  // namespace

struct Watch::State {
  Loop::Core& core;
  int fd;
  std::function<void()> on_readable;
  std::function<void()> on_writable;
  std::uint32_t wanted = 0;
  std::uint32_t registered = 0;
  bool is_alive = true;
  bool is_changed = false;  // it is in the core's `changed`
  bool is_pollable = true;  // a regular file is not, and is always ready
};

struct Loop::Core {
  Core() {
    for (Fd* own : {&timer, &wake}) {
      epoll_event event{EPOLLIN, {own}};
      checked(::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, own->get(), &event), "epoll_ctl");
    }
  }

  void turn() {
    update_registrations();
    const std::optional<Time> next = clock.next();
    const bool has_work = !always_ready.empty() || (next && *next <= clock.now());
    if (next && !has_work) arm(*next);
    const int count = ::epoll_wait(epoll.get(), events.data(), static_cast<int>(events.size()),
                                   has_work ? 0 : -1);
    clock.set(std::chrono::steady_clock::now());
    // Among thousands of connections, each is out of the processor's cache by its next turn.
    for (int i = 0; i < count; ++i) __builtin_prefetch(events[i].data.ptr);
    for (int i = 0; i < count; ++i) dispatch(events[i]);
    for (Watch::State* state : std::exchange(always_ready, {})) deliver(*state, state->wanted);
    clock.fire_due();
  }

  // The system timer is only ever moved forward. Calls end long before their deadlines, and waking
  // once for nothing is cheaper than a system call for each.
  void arm(Time deadline) {
    if (armed_for && *armed_for <= deadline) return;
    armed_for = deadline;
    const auto since = std::chrono::nanoseconds(deadline.time_since_epoch()).count();
    const itimerspec when{.it_value = {since / 1'000'000'000, since % 1'000'000'000}};
    ::timerfd_settime(timer.get(), TFD_TIMER_ABSTIME, &when, nullptr);
  }

  void dispatch(const epoll_event& event) {
    if (event.data.ptr == &timer) {
      drain(timer);
      armed_for.reset();
    } else if (event.data.ptr == &wake) {
      drain(wake);
      for (const auto& action : take_posted()) action();
    } else {
      const bool is_over = (event.events & (EPOLLERR | EPOLLHUP)) != 0;
      deliver(*static_cast<Watch::State*>(event.data.ptr),
              is_over ? EPOLLIN | EPOLLOUT : event.events);
    }
  }

  void deliver(Watch::State& state, std::uint32_t ready) {
    for (const std::uint32_t direction : {EPOLLOUT, EPOLLIN}) {
      if ((ready & state.wanted & direction) == 0) continue;
      want(state, state.wanted & ~direction);
      direction == EPOLLIN ? state.on_readable() : state.on_writable();
    }
  }

  void want(Watch::State& state, std::uint32_t wanted) {
    state.wanted = wanted;
    if (!std::exchange(state.is_changed, true)) changed.push_back(&state);
  }

  // Most watches wait again for the same thing, and need nothing here.
  void update_registrations() {
    for (Watch::State* state : changed) {
      state->is_changed = false;
      if (!state->is_alive) continue;
      if (state->is_pollable && state->wanted != state->registered) {
        // Errors and hang-ups cannot be masked, so one that wants nothing is taken out.
        const int operation = state->registered == 0 ? EPOLL_CTL_ADD
                              : state->wanted == 0   ? EPOLL_CTL_DEL
                                                     : EPOLL_CTL_MOD;
        epoll_event event{state->wanted, {state}};
        state->is_pollable = ::epoll_ctl(epoll.get(), operation, state->fd, &event) == 0;
        if (state->is_pollable) state->registered = state->wanted;
      }
      if (!state->is_pollable && state->wanted != 0) always_ready.push_back(state);
    }
    changed.clear();
    ended.clear();
  }

  std::vector<std::function<void()>> take_posted() {
    const std::lock_guard lock(mutex);
    return std::exchange(posted, {});
  }

  Clock clock;
  Fd epoll{checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")};
  Fd timer{
      checked(::timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), "timerfd_create")};
  Fd wake{checked(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), "eventfd")};
  std::optional<Time> armed_for;
  bool stopped = false;
  std::array<epoll_event, 128> events{};
  std::vector<Watch::State*> changed;
  std::vector<Watch::State*> always_ready;
  // Kept to the end of the turn, as its events may still name them, and their calls may be running.
  std::vector<std::unique_ptr<Watch::State>> ended;
  // Not filled, so that only the pages that are used become resident.
  std::unique_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(largest_read);
  std::mutex mutex;  // guards `posted`, which other threads fill
  std::vector<std::function<void()>> posted;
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
  core_->clock.set(std::chrono::steady_clock::now());
  while (!std::exchange(core_->stopped, false)) core_->turn();
}

void Loop::stop() {
  core_->stopped = true;
}

void Loop::post(std::function<void()> action) {
  const std::lock_guard lock(core_->mutex);
  if (core_->posted.empty()) ::eventfd_write(core_->wake.get(), 1);
  core_->posted.push_back(std::move(action));
}

std::optional<std::string_view> Loop::read(int fd, std::size_t most) {
  const ssize_t count = ::read(fd, core_->buffer.get(), std::min(most, largest_read));
  if (count > 0) return std::string_view(core_->buffer.get(), count);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::string_view();
  return std::nullopt;
}

Watch::Watch(Loop& loop, Fd fd, std::function<void()> on_readable,
             std::function<void()> on_writable)
    : fd_(std::move(fd)),
      state_(std::make_unique<State>(
          State{*loop.core_, fd_.get(), std::move(on_readable), std::move(on_writable)})) {}

Watch::~Watch() {
  // Closing is not enough while a spawn under way holds a copy of the descriptor.
  if (state_->registered != 0)
    ::epoll_ctl(state_->core.epoll.get(), EPOLL_CTL_DEL, fd_.get(), nullptr);
  state_->is_alive = false;
  state_->wanted = 0;
  Loop::Core& core = state_->core;
  core.ended.push_back(std::move(state_));
}

void Watch::wait_readable() {
  state_->core.want(*state_, state_->wanted | EPOLLIN);
}

void Watch::wait_writable() {
  state_->core.want(*state_, state_->wanted | EPOLLOUT);
}

}  // namespace mcpkeep::io
