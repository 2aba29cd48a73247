#include "base/clock.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <memory>

namespace mcpkeep {
namespace {

using namespace std::chrono_literals;

TEST(DurationText, IsExactInTheUnitThatFits) {
  EXPECT_EQ(duration_text(999ms), "999 ms");
  EXPECT_EQ(duration_text(1500ms), "1.5 s");
  EXPECT_EQ(duration_text(30s), "30 s");
  EXPECT_EQ(duration_text(1234567ms), "1234.567 s");
  EXPECT_EQ(duration_text(2'000'000s), "2000000 s");
}

TEST(Clock, FiresEachRunningTimerAtItsDeadlineAndTiesInStartOrder) {
  Clock clock;
  using Firing = std::pair<Time, int>;
  std::vector<Firing> fired;
  std::vector<Firing> expected;
  std::deque<Timer> timers;
  for (int i = 0; i < 200; ++i) {
    const Duration delay(i * 37 % 61);
    timers.emplace_back(clock, [&, i] { fired.emplace_back(clock.now(), i); }).start(delay);
    if (i % 3 != 0) expected.emplace_back(Time() + delay, i);
  }
  for (int i = 0; i < 200; i += 3) timers[i].stop();
  std::ranges::sort(expected);
  clock.advance(1s);
  EXPECT_TRUE(fired == expected);
  EXPECT_FALSE(clock.next());
}

TEST(Clock, ARestartReplacesTheDeadline) {
  Clock clock;
  int firings = 0;
  Timer timer(clock, [&] { ++firings; });
  timer.start(10ms);
  timer.start(20ms);
  clock.advance(19ms);
  EXPECT_EQ(firings, 0);
  clock.advance(1ms);
  EXPECT_EQ(firings, 1);
  EXPECT_FALSE(timer.running());
}

TEST(Clock, SoonOnlyEverBringsADeadlineForward) {
  Clock clock;
  Timer timer(clock, [] {});
  timer.start(1s);
  timer.soon();
  EXPECT_TRUE(clock.next() == Time());
  clock.set(Time() + 5s);
  timer.soon();
  EXPECT_TRUE(clock.next() == Time());
}

TEST(Clock, ATimerThatRestartsItselfFiresOnceATurn) {
  Clock clock;
  int firings = 0;
  Timer timer(clock, [&] {
    if (++firings < 100) timer.soon();
  });
  timer.soon();
  clock.fire_due();
  clock.fire_due();
  EXPECT_EQ(firings, 2);
}

TEST(Clock, AnActionMayDestroyItsOwnTimerAndOthersThatAreDue) {
  Clock clock;
  std::string fired;
  std::unique_ptr<Timer> first;
  auto second = std::make_unique<Timer>(clock, [&] { fired += "second"; });
  first = std::make_unique<Timer>(clock, [&, name = std::string(40, 'f')] {
    first.reset();
    second.reset();
    fired += name;
  });
  first->soon();
  second->soon();
  clock.fire_due();
  EXPECT_EQ(fired, std::string(40, 'f'));
}

TEST(Clock, WhatWasDueEarlierFiresBeforeWhatIsStartedForNow) {
  Clock clock;
  std::string fired;
  Timer overdue(clock, [&] { fired += "overdue "; });
  Timer tied(clock, [&] { fired += "tied "; });
  Timer at_once(clock, [&] { fired += "at once"; });
  overdue.start(1ms);
  tied.start(2ms);
  clock.set(Time() + 2ms);
  at_once.soon();
  clock.fire_due();
  EXPECT_EQ(fired, "overdue tied at once");
}

TEST(Watchdog, FiresOnceAtItsLatestDeadlineWhetherThatIsLaterOrSooner) {
  Clock clock;
  std::vector<Time> fired;
  Watchdog watchdog(clock, [&] { fired.push_back(clock.now()); });
  watchdog.start(10ms);
  watchdog.start(30ms);
  clock.advance(100ms);
  watchdog.start(30ms);
  watchdog.start(10ms);
  clock.advance(100ms);
  EXPECT_TRUE(fired == (std::vector{Time() + 30ms, Time() + 110ms}));
}

TEST(Watchdog, OneThatIsStoppedNeitherFiresNorGoesOn) {
  Clock clock;
  int firings = 0;
  Watchdog watchdog(clock, [&] { ++firings; });
  watchdog.start(10ms);
  watchdog.stop();
  clock.advance(10ms);
  EXPECT_EQ(firings, 0);
  EXPECT_FALSE(clock.next());
}

}  // namespace
}  // namespace mcpkeep
