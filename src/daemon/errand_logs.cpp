// What `mcpkeep logs` shows.
#include <algorithm>

#include "daemon/desk.hpp"
#include "daemon/errands.hpp"

namespace mcpkeep::daemon {
namespace {

constexpr std::size_t most_unread = mebibyte;

class Reader final : public Errand {
 public:
  Reader(Visit& visit, std::string server)
      : visit_(visit), host_(visit.desk().host()), server_(std::move(server)) {}

  void begin(bool follows) {
    std::vector<std::pair<const pool::Family*, const pool::Note*>> notes;
    std::size_t found = 0;
    for (const pool::Family* family : host_.pool().families()) {
      if (!is_meant(*family)) continue;
      ++found;
      for (const pool::Note& note : family->journal().notes()) notes.emplace_back(family, &note);
    }
    if (found == 0 && !server_.empty()) return finish_unknown(visit_, server_);
    std::ranges::stable_sort(notes, {}, [](const auto& pair) { return pair.second->time; });
    for (const auto& [family, note] : notes) send(*family, *note);
    if (!follows) return visit_.finish(fmt::format(R"("found":{})", found));
    follower_.emplace(host_.pool(), [this](const pool::Family& family, const pool::Note& note) {
      if (is_meant(family)) follow(family, note);
    });
  }

 private:
  bool is_meant(const pool::Family& family) const {
    return server_.empty() || family.is_named(server_);
  }

  void follow(const pool::Family& family, const pool::Note& note) {
    const bool is_behind = visit_.unsent() > most_unread;
    if (is_behind && !was_behind_)
      send(family, {note.time, Level::warn, "some lines are left out: they are read too slowly"});
    if (!is_behind) send(family, note);
    was_behind_ = is_behind;
  }

  void send(const pool::Family& family, const pool::Note& note) {
    const auto age = std::chrono::steady_clock::now() - note.time;
    const auto time = std::chrono::system_clock::now().time_since_epoch() - age;
    json::Writer out;
    out.begin_object().key("time_ms").integer(std::chrono::floor<Duration>(time).count());
    out.key("server").string(family.server().name);
    out.key("level").string(note.level ? name_of(*note.level) : "stderr");
    visit_.send(out.key("text").string(note.text).end_object().take());
  }

  Visit& visit_;
  host::Host& host_;
  std::string server_;
  bool was_behind_ = false;
  std::optional<pool::Pool::Follower> follower_;
};

}  // namespace

void report_logs(Visit& visit, json::View request) {
  visit.begin<Reader>(request["server"].string()).begin(request["follow"].is_true());
}

}  // namespace mcpkeep::daemon
