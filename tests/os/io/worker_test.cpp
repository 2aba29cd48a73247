#include "os/io/worker.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace mcpkeep::io {
namespace {

TEST(Worker, TasksRunElsewhereAndTheirResultsReachTheLoopInOrder) {
  Loop loop;
  Worker worker(loop);
  const auto home = std::this_thread::get_id();
  std::vector<int> results;
  for (int i = 1; i <= 3; ++i) {
    worker.run([=] { return std::this_thread::get_id() != home ? i : 0; },
               [&](int result) {
                 results.push_back(std::this_thread::get_id() == home ? result : 0);
                 if (results.size() == 3) loop.stop();
               });
  }
  loop.run();
  EXPECT_EQ(results, (std::vector{1, 2, 3}));
}

TEST(Worker, TasksThatAreLeftAreFinishedAtItsEnd) {
  Loop loop;
  int done = 0;
  {
    Worker worker(loop);
    for (int i = 0; i < 1000; ++i) worker.run([&done] { ++done; });
  }
  EXPECT_EQ(done, 1000);
}

}  // namespace
}  // namespace mcpkeep::io
