// Carries tasks from a program's threads to a Host's own thread. It is shared, as questions and
// subscriptions may outlive their Host.
#pragma once

#include <functional>
#include <mutex>

#include "os/io/loop.hpp"

namespace mcpkeep::library {

class Engine;

class Mailbox : Pinned {
 public:
  using Task = std::function<void(Engine&)>;

  void open(io::Loop& loop, Engine& engine) {
    const std::lock_guard lock(mutex_);
    loop_ = &loop;
    engine_ = &engine;
  }

  // Tasks run in order. Those that come after `close` are dropped.
  void post(Task task) {
    const std::lock_guard lock(mutex_);
    if (loop_ != nullptr) send(std::move(task));
  }

  void close(Task last) {
    const std::lock_guard lock(mutex_);
    if (loop_ != nullptr) send(std::move(last));
    loop_ = nullptr;
  }

 private:
  void send(Task task) {
    loop_->post([engine = engine_, task = std::move(task)] { task(*engine); });
  }

  std::mutex mutex_;  // keeps the loop from ending under a thread that posts
  io::Loop* loop_ = nullptr;
  Engine* engine_ = nullptr;
};

}  // namespace mcpkeep::library
