// The one thread for work that blocks: the disk and spawning. Jobs run in the order given.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "os/io/loop.hpp"

namespace mcpkeep::io {

class Worker : Pinned {
 public:
  explicit Worker(Loop& loop);
  // Finishes the jobs that are left.
  ~Worker();

  // `job` must own all that it touches.
  void run(std::function<void()> job);

  // Then calls `then` on the loop, with what `job` returned.
  template <typename Job, typename Then>
  void run(Job job, Then then) {
    run([&loop = loop_, job = std::move(job), then = std::move(then)]() mutable {
      // Shared only because std::function must be able to copy it.
      auto result = std::make_shared<decltype(job())>(job());
      loop.post([result = std::move(result), then = std::move(then)]() mutable {
        then(std::move(*result));
      });
    });
  }

 private:
  void serve();

  Loop& loop_;
  std::mutex mutex_;  // guards the next two, which the loop fills and the thread empties
  std::deque<std::function<void()>> jobs_;
  bool ending_ = false;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace mcpkeep::io
