#include "gateway/log_feed.hpp"

#include <algorithm>

#include "json/write.hpp"

namespace mcpkeep::gateway {

std::size_t LogFeed::replay() {
  std::vector<std::pair<const pool::ServerGroup*, const pool::LogEntry*>> entries;
  std::size_t found = 0;
  for (const pool::ServerGroup* group : pool_.groups()) {
    if (!is_meant(*group)) continue;
    ++found;
    for (const pool::LogEntry& note : group->server_log().entries())
      entries.emplace_back(group, &note);
  }
  std::ranges::stable_sort(entries, {}, [](const auto& pair) { return pair.second->time; });
  for (const auto& [group, note] : entries) send(*group, *note);
  return found;
}

void LogFeed::follow(std::function<std::size_t()> unsent) {
  follower_.emplace(pool_, [this, unsent = std::move(unsent)](const pool::ServerGroup& group,
                                                              const pool::LogEntry& note) {
    if (!is_meant(group)) return;
    const bool is_behind = unsent() > mebibyte;
    if (is_behind && !was_behind_)
      send(group, {note.time, Level::warn, "some lines are left out: they are read too slowly"});
    if (!is_behind) send(group, note);
    was_behind_ = is_behind;
  });
}

bool LogFeed::is_meant(const pool::ServerGroup& group) const {
  return server_.empty() || group.is_named(server_);
}

void LogFeed::send(const pool::ServerGroup& group, const pool::LogEntry& note) {
  const auto age = std::chrono::steady_clock::now() - note.time;
  const auto time = std::chrono::system_clock::now().time_since_epoch() - age;
  json::Writer out;
  out.begin_object().key("time_ms").integer(std::chrono::floor<Duration>(time).count());
  out.key("server").string(group.server().name);
  out.key("level").string(note.level ? name_of(*note.level) : "stderr");
  send_(out.key("text").string(note.text).end_object().take());
}

}  // namespace mcpkeep::gateway
