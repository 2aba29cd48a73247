#include "os/sandbox/mount_plan.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <optional>

#include "base/text.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"
#include "os/sandbox/path_walk.hpp"

namespace mcpkeep::process {
namespace {

using Cover = MountPlan::Cover;

constexpr const char* emptied_folders[] = {"/home", "/root", "/mnt",    "/media",
                                           "/run",  "/tmp",  "/var/tmp"};
// The sockets in these would look up names on the network for a server that has none.
constexpr const char* resolver_folders[] = {"/run/systemd/resolve", "/run/nscd",
                                            "/run/avahi-daemon"};
// Each takes a mount.
constexpr std::size_t max_sealed_entries = 500;

bool is_real(Cover cover) {
  return cover == Cover::read || cover == Cover::write;
}

// An owner can give itself the permission.
bool is_ours_to_change(const std::string& folder) {
  struct stat status{};
  return ::access(folder.c_str(), W_OK) == 0 ||
         (::stat(folder.c_str(), &status) == 0 && status.st_uid == ::geteuid());
}

class Planner {
 public:
  explicit Planner(const Launch& launch) : launch_(launch), asked_(launch.confinement) {}

  Result<MountPlan, Failure> run() && {
    plan_.covers = {{"/", Cover::write}, {"/dev", Cover::write}, {"/proc", Cover::processes}};
    if (asked_.limits_files) limit_files();
    for (const std::string& folder : asked_.own_folders) {
      if (is_real(plan_.cover_of(walk(folder).end))) static_cast<void>(make_private_folder(folder));
      hide(folder);
    }
    for (const std::string& path : asked_.hidden) hide(path);
    if (!asked_.network) hide_resolvers();
    for (const std::string& path : asked_.read_only) keep_unchanged(path);
    for (const std::string& path : asked_.readable) {
      if (std::ranges::count(asked_.writable, path) == 0) keep_unchanged(path);
    }
    if (!launch_.stderr_file.empty()) protect_stderr_file();
    for (const std::string& folder : sealed_) seal(folder);
    if (failure_) return std::move(*failure_);
    return std::move(plan_);
  }

 private:
  void limit_files() {
    plan_.covers["/"] = Cover::read;
    plan_.covers["/dev"] = Cover::devices;
    for (const std::string& path : asked_.readable) grant(path, Cover::read);
    for (const std::string& path : asked_.writable) grant(path, Cover::write);
    for (const char* folder : emptied_folders) empty(folder);
    for (const std::string& folder : asked_.emptied) empty(folder);

    for (const auto& [path, way] : grants_) {
      refuse_changeable_link(path, way);
      lead_to(way);
    }
    for (const std::string& folder : asked_.emptied) lead_to(walk(folder));
    lead_to(walk(launch_.directory));
    // It is often a link into /run.
    const Walk resolver = walk("/etc/resolv.conf");
    if (asked_.network && resolver.error == 0 && plan_.cover_of(resolver.end) == Cover::scratch) {
      plan_.covers[resolver.end] = Cover::read;
      lead_to(resolver);
    }
  }

  void grant(const std::string& path, Cover cover) {
    Walk way = walk(path);
    if (way.error != 0) {
      return fail(
          fmt::format("\"confine\" names {}: {}", quote(path), errno_text(way.error)),
          "Create it or correct the path. For a file that is yet to be made, name its folder.");
    }
    if (is_within(way.end, "/proc")) return refuse_hidden_grant(path);
    plan_.covers[way.end] = cover;
    grants_.emplace_back(path, std::move(way));
  }

  void empty(const std::string& folder) {
    const Walk way = walk(folder);
    // An account with no home of its own may have "/", or /dev/null.
    if (!way.is_folder || way.end == "/") return;
    const auto holds_it = [&](const auto& granted) {
      return is_within(way.end, granted.second.end);
    };
    if (std::ranges::none_of(grants_, holds_it)) plan_.covers[way.end] = Cover::scratch;
  }

  void lead_to(const Walk& way) {
    const auto is_to_be_made = [&](const std::string& path) {
      const Cover cover = plan_.cover_of(path);
      return cover == Cover::scratch || (cover == Cover::devices && is_within(path, "/dev/shm"));
    };
    for (const auto& [path, target] : way.steps) {
      if (!is_to_be_made(path)) continue;
      if (target.empty()) plan_.folders.insert(path);
      if (!target.empty()) plan_.links[path] = target;
    }
    if (way.is_folder && is_to_be_made(way.end)) plan_.folders.insert(way.end);
  }

  // The server could have put it there in an earlier run, to be given whatever it leads to.
  void refuse_changeable_link(const std::string& path, const Walk& way) {
    for (const auto& [link, target] : way.steps) {
      if (target.empty() || !can_change(parent_of(link))) continue;
      fail(fmt::format("\"confine\" names {}, but the server may change the link {}", quote(path),
                       quote(link)),
           fmt::format("If {} is what you mean, name that.", quote(way.end)));
    }
  }

  void refuse_hidden_grant(const std::string& path) {
    fail(fmt::format("\"confine\" names {}, which is hidden from every confined server",
                     quote(path)),
         "Keep the server's files somewhere else.");
  }

  void hide(const std::string& path) {
    const Walk way = secured_way(path);
    for (const auto& [name, granted] : grants_) {
      if (is_within(granted.end, way.end)) refuse_hidden_grant(name);
    }
    if (!is_real(plan_.cover_of(way.end))) return;
    plan_.guarded.insert(way.end);
    if (way.error != 0) return;
    const auto is_inside = [&](const std::string& other) {
      return other != way.end && is_within(other, way.end);
    };
    std::erase_if(plan_.covers, [&](const auto& cover) { return is_inside(cover.first); });
    std::erase_if(plan_.guarded, is_inside);
    plan_.covers[way.end] = way.is_folder ? Cover::no_folder : Cover::no_file;
  }

  void hide_resolvers() {
    for (const char* folder : resolver_folders) {
      const Walk way = walk(folder);
      if (way.is_folder && is_real(plan_.cover_of(way.end)))
        plan_.covers.try_emplace(way.end, Cover::no_folder);
    }
  }

  void keep_unchanged(const std::string& path) {
    const Walk way = secured_way(path);
    if (way.error != 0) {
      if (!can_change(way.last_folder)) return;
      sealed_.insert(way.last_folder);
      plan_.guarded.insert(way.end);
      return;
    }
    const bool is_replaceable =
        way.end != "/" && plan_.cover_of(parent_of(way.end)) == Cover::write;
    const Cover cover = plan_.cover_of(way.end);
    if (!is_real(cover) || (cover == Cover::read && !is_replaceable)) return;
    plan_.covers[way.end] = Cover::read;
    if (is_replaceable) plan_.guarded.insert(way.end);
  }

  // We write to it on the server's behalf, so the server must not make it a link to another file.
  void protect_stderr_file() {
    const std::string& path = launch_.stderr_file;
    if (walk(path).error == ENOENT) {
      static_cast<void>(make_private_folder(parent_of(path)));
      const Fd made(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    }
    if (!is_within(path, "/dev") && !is_within(path, "/proc")) keep_unchanged(path);
  }

  // Sees to it that the server cannot make `path` lead elsewhere.
  Walk secured_way(const std::string& path) {
    Walk way = walk(path);
    if (way.error == EACCES && can_change(way.last_folder)) {
      fail(fmt::format("{} cannot be reached to protect it: {}", quote(path), errno_text(EACCES)),
           fmt::format("Correct the permissions of {}.", quote(way.last_folder)));
    }
    for (const auto& [step, target] : way.steps) {
      const std::string folder = parent_of(step);
      if (!target.empty() && is_real(plan_.cover_of(folder))) plan_.guarded.insert(step);
      if (!can_change(folder)) continue;
      // Nothing can be mounted on a link, so it takes its whole folder to hold one in place.
      target.empty() ? plan_.fixed.insert(step) : sealed_.insert(folder);
    }
    return way;
  }

  // What is in the folder stays writable, but no name can be added, removed or replaced.
  void seal(const std::string& folder) {
    if (plan_.cover_of(folder) != Cover::write) return;
    plan_.covers[folder] = Cover::read;
    std::size_t count = 0;
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(folder, gone), end; !gone && entry != end;
         entry.increment(gone)) {
      if (++count > max_sealed_entries) {
        return fail(fmt::format("a config or a folder of mcpkeep's is a link in {}, or is missing "
                                "from it, and there are over {} entries there to protect",
                                quote(folder), max_sealed_entries),
                    "Name it by its real path.");
      }
      std::error_code unknown;
      if (!entry->is_symlink(unknown)) plan_.covers.try_emplace(entry->path(), Cover::write);
    }
  }

  bool can_change(const std::string& folder) const {
    return plan_.cover_of(folder) == Cover::write && is_ours_to_change(folder);
  }

  void fail(const std::string& why, std::string hint) {
    if (!failure_) failure_ = cannot_confine(why, std::move(hint));
  }

  const Launch& launch_;
  const Confinement& asked_;
  MountPlan plan_;
  std::vector<std::pair<std::string, Walk>> grants_;  // by the path as it was given
  std::set<std::string> sealed_;
  std::optional<Failure> failure_;
};

}  // namespace

MountPlan::Cover MountPlan::cover_of(std::string path) const {
  while (!covers.contains(path)) path = parent_of(path);
  return covers.at(path);
}

bool MountPlan::shows(const std::string& path) const {
  const Walk way = walk(path);
  return is_real(cover_of(way.end)) && std::ranges::all_of(way.steps, [&](const Walk::Step& step) {
           return step.target.empty() || is_real(cover_of(step.path)) || links.contains(step.path);
         });
}

Result<MountPlan, Failure> view_for(const Launch& launch) {
  return Planner(launch).run();
}

Failure cannot_confine(const std::string& why, std::string hint) {
  Failure failure{FailureKind::cannot_confine, "could not be confined: " + why, Stage::spawn};
  failure.hints.push_back(std::move(hint));
  return failure;
}

}  // namespace mcpkeep::process
