// The one thread for work that blocks: the disk and spawning. Tasks run in the order given.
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
  // Finishes the tasks that are left.
  ~Worker();

  // `task` must own all that it touches.
  void run(std::function<void()> task);

  // Then calls `then` on the loop, with what `task` returned.
  template <typename Task, typename Then>
  void run(Task task, Then then) {
    run([&loop = loop_, task = std::move(task), then = std::move(then)]() mutable {
      // Shared only because std::function must be able to copy it.
      auto result = std::make_shared<decltype(task())>(task());
      loop.post([result = std::move(result), then = std::move(then)]() mutable {
        then(std::move(*result));
      });
    });
  }

 private:
  void serve();

  Loop& loop_;
  std::mutex mutex_;  // guards the next two, which the loop fills and the thread empties
  std::deque<std::function<void()>> tasks_;
  bool ending_ = false;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace mcpkeep::io
