// The Host as a guest in somebody's program.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "library/scene.hpp"

namespace scene {
namespace {

std::ptrdiff_t count_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

std::vector<sighandler_t> handlers() {
  std::vector<sighandler_t> all;
  for (int number = 1; number <= SIGSYS; ++number) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    all.push_back(action.sa_handler);
  }
  return all;
}

}  // namespace

TEST_F(Library, ItLeavesNothingBehindAndTouchesNothingOfTheProgram) {
  std::thread([] {}).join();  // a sanitizer starts one of its own with the first
  const auto before = handlers();
  const auto descriptors = count_in("/proc/self/fd");
  const auto threads = count_in("/proc/self/task");
  pid_t child = 0;
  std::string name = "false";
  const std::array<char*, 2> words = {name.data(), nullptr};
  ASSERT_EQ(::posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ), 0);

  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  int pid = 0;
  {
    Host host = *Host::open(config({server(), {.name = "missing", .command = "/no/such"}}));
    EXPECT_EQ(said(host.call("missing", "any")), "error: program_not_found");
    pid = std::stoi(said(host.call("s", "pid")));
    EXPECT_EQ(handlers(), before);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");
  EXPECT_FALSE(exists(pid));
  EXPECT_EQ(count_in("/proc/self/fd"), descriptors);
  // The system lists a thread for a moment after it has been joined.
  until([&] { return count_in("/proc/self/task") <= threads; });
  int how = 0;
  EXPECT_EQ(::wait(&how), child);
  EXPECT_EQ(WEXITSTATUS(how), 1);
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_F(Library, AProgramThatIgnoresSigchldStillLearnsHowAServerEnded) {
  const sighandler_t before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(open().call("s", "crash").error().exit.value().code, 1);
  static_cast<void>(std::signal(SIGCHLD, before));
}

TEST_F(Library, AServerThatStopsReadingRaisesNoSigpipe) {
  const sighandler_t before = std::signal(SIGPIPE, SIG_DFL);
  ServerConfig given = server();
  given.more = R"({"stop_grace_ms": 1})";
  Inbox<Result<ToolResult>> results;
  Host host = *Host::open(config({given}));
  host.call("s", "hold", "", {}, results.putter());
  host.call("s", "deafen", "", {}, results.putter());
  ASSERT_TRUE(results.take());
  host.call("s", "hold", "", {}, nullptr);
  EXPECT_EQ(said(results.take()), "error: exited");
  static_cast<void>(std::signal(SIGPIPE, before));
}

TEST_F(Library, WhatAProgramPrintsToClosedDescriptorsGoesNowhere) {
  std::array<int, 3> saved{};
  for (int fd = 0; fd < 3; ++fd) saved[fd] = ::fcntl(fd, F_DUPFD_CLOEXEC, 3);
  for (int fd = 0; fd < 3; ++fd) ::close(fd);
  Names seen;
  {
    Host host = open();
    seen.push_back(said(host.call("s", "echo", R"({"text": "a"})")));
    for (int fd = 0; fd < 3; ++fd)
      seen.emplace_back(::write(fd, "stray!!\n", 8) < 0 && errno == EBADF ? "closed" : "open");
    for (int fd = 0; fd < 3; ++fd) ::dup2(saved[fd], fd);
    seen.push_back(said(host.call("s", "echo", R"({"text": "b"})")));
  }
  for (const int fd : saved) ::close(fd);
  EXPECT_EQ(seen, (Names{"a", "closed", "closed", "closed", "b"}));
}

TEST_F(Library, ACallbackCannotWaitButCanLookAndCallOn) {
  Inbox<std::string> heard;
  Host other = *Host::open(config());
  Host host = open({.on_log = [&](const LogEntry& entry) { heard.put(entry.message); },
                    .log_level = LogEntry::Level::error});
  host.call("s", "pid", "", {}, [&](const Result<ToolResult>&) {
    heard.put(said(host.call("s", "pid")));
    heard.put(kind_of(other.servers()));
    heard.put(status(host).state);
    host.call("s", "echo", R"({"text": "next"})", {},
              [&](const Result<ToolResult>& result) { heard.put(said(result)); });
    throw std::runtime_error("oops");
  });
  for (const char* text :
       {"error: invalid_request", "invalid_request", "running", "a callback threw: oops", "next"})
    EXPECT_EQ(heard.take(), text);
}

TEST_F(Library, ACallbackMayEndItsSubscriptionAndDestroyItsHost) {
  Inbox<std::string> heard;
  std::optional<Host> host = open();
  const int pid = std::stoi(said(host->call("s", "pid")));
  const auto threads = count_in("/proc/self/task");
  Inbox<bool> gate;
  Subscription once;
  once = host->follow_stderr("", [&](auto, std::string_view line) {
    gate.take();
    once = {};
    host.reset();
    heard.put(std::string(line));
  });
  host->call("s", "complain", R"({"text": "a\nb\n"})", {}, nullptr);
  gate.put(true);
  EXPECT_EQ(heard.take(), "a");
  until([&] { return !exists(pid) && count_in("/proc/self/task") <= threads - 2; });
  EXPECT_EQ(heard.size(), 0U);
}

TEST_F(Library, ShutdownDoesNotWaitAndLeavesAnotherHostAlone) {
  ServerConfig given = server();
  given.args.emplace_back("stubborn");
  Inbox<Result<ToolResult>> results;
  Host first = *Host::open(config({given}));
  Host second = *Host::open(config({server("t")}));
  const int pid = std::stoi(said(first.call("s", "pid")));
  const std::string others = said(second.call("t", "pid"));
  first.call("s", "hold", "", {}, results.putter());
  first.shutdown();
  EXPECT_EQ(said(results.take()), "error: shutting_down");
  EXPECT_EQ(said(first.call("s", "pid")), "error: shutting_down");
  EXPECT_EQ(status(first).state, "stopping");
  ASSERT_TRUE(exists(pid));
  ::kill(pid, SIGKILL);
  first = *Host::open(config());
  EXPECT_FALSE(exists(pid));
  EXPECT_EQ(said(second.call("t", "pid")), others);
}

TEST_F(Library, ManyThreadsUseTwoHostsAndEveryCallFinishesOnce) {
  constexpr int thread_count = 6;
  constexpr int rounds = 40;
  std::atomic<int> finished = 0;
  std::atomic<int> heard = 0;
  {
    const Config given = config({server()});
    std::array hosts = {*Host::open(given), *Host::open(given)};
    const auto work = [&](int number) {
      Host& host = hosts[number % 2];
      for (int round = 0; round < rounds; ++round) {
        const Subscription changes = host.subscribe([&](const Change&) { ++heard; });
        std::stop_source source;
        host.call("s", "hold", "", {.stop = source.get_token()}, [&](const auto&) { ++finished; });
        if (round % 2 == 0) source.request_stop();
        const std::string text = std::to_string(number * rounds + round);
        EXPECT_EQ(said(host.call("s", "echo", "{\"text\": \"" + text + "\"}")), text);
        EXPECT_TRUE(host.reconfigure(given) && host.tools("s") && host.evict(1h));
        EXPECT_EQ(status(host).starts, 1U);
      }
    };
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int number = 0; number < thread_count; ++number) threads.emplace_back(work, number);
  }
  EXPECT_EQ(finished, thread_count * rounds);
  EXPECT_GT(heard, 0);
}

}  // namespace scene
