#include <sys/inotify.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "os/io/file_watch.hpp"

namespace mcpkeep::io {
namespace {

// An editor saves in several steps.
constexpr Duration quiet_time{100};
constexpr Duration longest_delay{1000};
constexpr int most_links = 40;

constexpr std::uint32_t changes = IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVED_TO |
                                  IN_MOVED_FROM | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR;

}  // namespace

FileEvents::FileEvents(Loop& loop)
    : loop_(loop),
      source_(loop, {.on_data = [this](std::string_view bytes) { on_events(bytes); }}) {}

void FileEvents::on_events(std::string_view bytes) {
  for (inotify_event event{}; bytes.size() >= sizeof event;) {
    std::memcpy(&event, bytes.data(), sizeof event);
    const std::string_view padded = bytes.substr(sizeof event, event.len);
    const std::string_view name = padded.substr(0, padded.find('\0'));
    bytes.remove_prefix(sizeof event + padded.size());
    const bool overflowed = (event.mask & IN_Q_OVERFLOW) != 0;
    auto [at, end] =
        overflowed ? std::pair(folders_.begin(), folders_.end()) : folders_.equal_range(event.wd);
    for (; at != end; ++at) {
      for (FileWatch* watch : at->second) {
        if (name.empty() || watch->names_.at(at->first).contains(name)) watch->on_event();
      }
    }
  }
}

FileWatch::FileWatch(FileEvents& events, std::function<void()> on_change)
    : events_(events), on_change_(std::move(on_change)), quiet_(events.loop_.clock(), [this] {
        // A folder or a link on the way may have been replaced.
        watch(paths_);
        const std::function<void()> tell = on_change_;
        tell();
      }) {}

FileWatch::~FileWatch() {
  unwatch(std::exchange(names_, {}));
}

int FileWatch::watch(std::vector<std::string> paths) {
  paths_ = std::move(paths);
  if (!events_.source_.is_open() && !paths_.empty()) {
    Fd source(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    if (!source) return errno;
    events_.source_.open(std::move(source));
  }
  const Names old = std::exchange(names_, {});
  int error = 0;
  for (const std::string& path : paths_) error = std::max(error, follow(path));
  unwatch(old);
  return error;
}

// Walks the path as the system would. Each link on the way is watched in its folder, and so is the
// last part, or the first that is missing.
int FileWatch::follow(const std::string& path) {
  namespace fs = std::filesystem;
  fs::path folder = "/";
  fs::path rest = fs::path(path).relative_path();
  for (int links = 0; !rest.empty() && links < most_links;) {
    const fs::path name = *rest.begin();
    fs::path after;
    for (auto part = std::next(rest.begin()); part != rest.end(); ++part) after /= *part;
    rest = after;
    std::error_code error;
    const fs::path target = fs::read_symlink(folder / name, error);
    if (error && !rest.empty() && fs::is_directory(folder / name, error)) {
      folder = (folder / name).lexically_normal();
      continue;
    }
    const int number = ::inotify_add_watch(events_.source_.fd(), folder.c_str(), changes);
    if (number < 0 && (target.empty() || errno != EACCES)) return errno;
    if (number >= 0) {
      names_[number].insert(name);
      events_.folders_[number].insert(this);
    }
    if (target.empty()) break;
    ++links;
    if (target.is_absolute()) folder = "/";
    rest = rest.empty() ? target.relative_path() : target.relative_path() / rest;
  }
  return 0;
}

void FileWatch::unwatch(const Names& old) {
  for (const auto& [number, names] : old) {
    if (names_.contains(number)) continue;
    std::set<FileWatch*>& watches = events_.folders_[number];
    watches.erase(this);
    if (!watches.empty()) continue;
    ::inotify_rm_watch(events_.source_.fd(), number);
    events_.folders_.erase(number);
  }
}

void FileWatch::on_event() {
  const Time now = events_.loop_.clock().now();
  if (!quiet_.running()) first_event_ = now;
  quiet_.start_at(std::min(now + quiet_time, first_event_ + longest_delay));
}

}  // namespace mcpkeep::io
