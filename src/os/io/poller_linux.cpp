// The poller on epoll. A descriptor stays registered from one wait to the next, so a call costs no
// system calls but those that move its bytes and wait for them.
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "os/fd.hpp"
#include "os/io/poller.hpp"

namespace mcpkeep::io {
namespace {

constexpr int events_per_wait = 128;

int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

void reset_counter(const Fd& counter) {
  eventfd_t count = 0;
  ::eventfd_read(counter.get(), &count);
}

unsigned directions_of(std::uint32_t events) {
  if ((events & (EPOLLERR | EPOLLHUP)) != 0) return Poller::readable | Poller::writable;
  return ((events & EPOLLIN) != 0 ? Poller::readable : 0) |
         ((events & EPOLLOUT) != 0 ? Poller::writable : 0);
}

}  // namespace

struct Poller::Core {
  Fd epoll{checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")};
  Fd alarm{
      checked(::timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), "timerfd_create")};
  Fd wake{checked(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), "eventfd")};
  std::array<Event, events_per_wait> events{};
};

Poller::Poller() : core_(std::make_unique<Core>()) {
  for (Fd* own : {&core_->alarm, &core_->wake})
    checked(-change(own->get(), own, 0, readable), "epoll_ctl");
}

Poller::~Poller() = default;

int Poller::change(int fd, void* tag, unsigned before, unsigned wanted) {
  // epoll always reports errors and hang-ups, so a descriptor that wants nothing is taken out.
  const int operation = before == 0 ? EPOLL_CTL_ADD : wanted == 0 ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
  epoll_event event{0, {tag}};
  if ((wanted & readable) != 0) event.events |= EPOLLIN;
  if ((wanted & writable) != 0) event.events |= EPOLLOUT;
  return ::epoll_ctl(core_->epoll.get(), operation, fd, &event) == 0 ? 0 : errno;
}

void Poller::set_alarm(Time time) {
  const auto since = std::chrono::nanoseconds(time.time_since_epoch()).count();
  const itimerspec when{.it_value = {since / 1'000'000'000, since % 1'000'000'000}};
  ::timerfd_settime(core_->alarm.get(), TFD_TIMER_ABSTIME, &when, nullptr);
}

void Poller::wake() {
  ::eventfd_write(core_->wake.get(), 1);
}

std::span<const Poller::Event> Poller::wait(bool blocks) {
  std::array<epoll_event, events_per_wait> found;
  const int count =
      ::epoll_wait(core_->epoll.get(), found.data(), events_per_wait, blocks ? -1 : 0);
  std::size_t reported = 0;
  for (int i = 0; i < count; ++i) {
    void* const tag = found[i].data.ptr;
    if (tag == &core_->alarm) {
      reset_counter(core_->alarm);
    } else if (tag == &core_->wake) {
      reset_counter(core_->wake);
      core_->events[reported++] = {nullptr, 0};
    } else {
      core_->events[reported++] = {tag, directions_of(found[i].events)};
    }
  }
  return {core_->events.data(), reported};
}

}  // namespace mcpkeep::io
