#include "os/io/pipes.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "os/io/local_sockets.hpp"
#include "os/io/signals.hpp"

namespace mcpkeep::io {
namespace {

using namespace std::chrono_literals;

struct WatchedPipe {
  WatchedPipe(Loop& loop, int bytes)
      : watch(std::in_place, loop, std::move(ends.writing), nullptr) {
    ::fcntl(watch->fd(), F_SETPIPE_SZ, bytes);
  }
  int size() const { return ::fcntl(watch->fd(), F_GETPIPE_SZ); }

  Pipe ends = open_pipe().value();
  std::optional<Watch> watch;
};

TEST(Pipe, NeitherEndBlocksOrReachesAChild) {
  const Pipe pipe = open_pipe().value();
  for (const int end : {pipe.reading.get(), pipe.writing.get()}) {
    EXPECT_EQ(::fcntl(end, F_GETFL) & O_NONBLOCK, O_NONBLOCK);
    EXPECT_EQ(::fcntl(end, F_GETFD), FD_CLOEXEC);
  }
}

TEST(Pipe, OneThatIsFullIsToldFromOneWhoseReaderHasGone) {
  const WithoutSigpipe quiet;
  Pipe pipe = open_pipe().value();
  const std::string bytes(::fcntl(pipe.writing.get(), F_GETPIPE_SZ), 'x');
  EXPECT_EQ(write_to_pipe(pipe.writing.get(), bytes), bytes.size());
  EXPECT_EQ(write_to_pipe(pipe.writing.get(), "more"), 0U);
  pipe.reading.reset();
  EXPECT_EQ(write_to_pipe(pipe.writing.get(), "more"), std::nullopt);
}

TEST(PipeWidth, PipesAreWideWhileLargeMessagesPassAndThenAsTheyWere) {
  Loop loop;
  Clock clock;
  const WatchedPipe usual(loop, 65536);
  const WatchedPipe own(loop, 131072);
  const std::optional<Watch> closed;
  PipeWidth width(clock, {&usual.watch, &closed, &own.watch});
  const auto sizes = [&] { return std::pair(usual.size(), own.size()); };

  width.on_passing(largest_read);
  EXPECT_EQ(sizes(), std::pair(65536, 131072));
  for (int message = 0; message < 2; ++message) {
    width.on_passing(largest_read + 1);
    clock.advance(499ms);
    EXPECT_EQ(sizes(), std::pair(1048576, 1048576));
  }
  clock.advance(1ms);
  EXPECT_EQ(sizes(), std::pair(65536, 131072));
  EXPECT_FALSE(clock.next());
}

TEST(PipeWidth, OneThatIsTooFullIsNarrowedOnceItHasBeenRead) {
  Loop loop;
  Clock clock;
  const WatchedPipe pipe(loop, 65536);
  PipeWidth width(clock, {&pipe.watch});
  std::string bytes(largest_read + 1, 'x');
  width.on_passing(bytes.size());
  ASSERT_EQ(write_to_pipe(pipe.watch->fd(), bytes), bytes.size());
  clock.advance(2s);
  EXPECT_EQ(pipe.size(), 1048576);
  ASSERT_EQ(::read(pipe.ends.reading.get(), bytes.data(), bytes.size()), std::ssize(bytes));
  clock.advance(500ms);
  EXPECT_EQ(pipe.size(), 65536);
  EXPECT_FALSE(clock.next());
}

TEST(HandOver, DescriptorsArriveInOrderAndReachNoChild) {
  const auto sockets = socket_pair();
  const Pipe pipe = open_pipe().value();
  ASSERT_TRUE(hand_over(sockets->first.get(), "yours", {pipe.writing.get(), pipe.reading.get()}));

  std::string bytes(16, ' ');
  std::vector<Fd> handed;
  EXPECT_EQ(read_some(sockets->second.get(), bytes, handed), 5);
  ASSERT_EQ(handed.size(), 2U);
  EXPECT_EQ(write_to_pipe(handed[0].get(), "+ok"), 3U);
  EXPECT_EQ(::read(handed[1].get(), &bytes[5], 11), 3);
  EXPECT_EQ(bytes, "yours+ok        ");
  for (const Fd& fd : handed) EXPECT_EQ(::fcntl(fd.get(), F_GETFD), FD_CLOEXEC);
}

}  // namespace
}  // namespace mcpkeep::io
