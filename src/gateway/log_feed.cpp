#include "gateway/log_feed.hpp"

#include <algorithm>

#include "json/write.hpp"

namespace mcpkeep::gateway {

std::size_t LogFeed::replay() {
  std::vector<std::pair<const pool::Family*, const pool::Note*>> notes;
  std::size_t found = 0;
  for (const pool::Family* family : pool_.families()) {
    if (!is_meant(*family)) continue;
    ++found;
    for (const pool::Note& note : family->journal().notes()) notes.emplace_back(family, &note);
  }
  std::ranges::stable_sort(notes, {}, [](const auto& pair) { return pair.second->time; });
  for (const auto& [family, note] : notes) send(*family, *note);
  return found;
}

void LogFeed::follow(std::function<std::size_t()> unsent) {
  follower_.emplace(pool_, [this, unsent = std::move(unsent)](const pool::Family& family,
                                                              const pool::Note& note) {
    if (!is_meant(family)) return;
    const bool is_behind = unsent() > mebibyte;
    if (is_behind && !was_behind_)
      send(family, {note.time, Level::warn, "some lines are left out: they are read too slowly"});
    if (!is_behind) send(family, note);
    was_behind_ = is_behind;
  });
}

bool LogFeed::is_meant(const pool::Family& family) const {
  return server_.empty() || family.is_named(server_);
}

void LogFeed::send(const pool::Family& family, const pool::Note& note) {
  const auto age = std::chrono::steady_clock::now() - note.time;
  const auto time = std::chrono::system_clock::now().time_since_epoch() - age;
  json::Writer out;
  out.begin_object().key("time_ms").integer(std::chrono::floor<Duration>(time).count());
  out.key("server").string(family.server().name);
  out.key("level").string(note.level ? name_of(*note.level) : "stderr");
  send_(out.key("text").string(note.text).end_object().take());
}

}  // namespace mcpkeep::gateway
