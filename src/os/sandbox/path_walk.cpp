#include "os/sandbox/path_walk.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <ranges>

#include "base/text.hpp"

namespace mcpkeep::process {
namespace {

constexpr int max_links = 40;  // as Linux has it

// `ahead` has the next name last.
void put_ahead(std::vector<std::string>& ahead, std::string_view path) {
  const auto names = split(path, '/');
  for (const std::string_view name : std::views::reverse(names)) {
    if (!name.empty() && name != ".") ahead.emplace_back(name);
  }
}

std::string target_of(const std::string& link) {
  std::array<char, PATH_MAX> target{};
  return ::readlink(link.c_str(), target.data(), target.size() - 1) > 0 ? target.data() : "";
}

}  // namespace

Walk walk(const std::string& path) {
  Walk result{.end = "/", .last_folder = "/", .is_folder = true};
  std::vector<std::string> ahead;
  put_ahead(ahead, path);
  for (int links = 0; !ahead.empty();) {
    const std::string name = std::move(ahead.back());
    ahead.pop_back();
    const std::string folder = result.end;
    result.end = name == ".." ? parent_of(folder) : (folder == "/" ? "" : folder) + '/' += name;
    if (result.error != 0 || name == "..") continue;

    result.last_folder = folder;
    struct stat status{};
    if (::lstat(result.end.c_str(), &status) != 0) {
      result.error = errno;
    } else if (S_ISLNK(status.st_mode)) {
      const std::string target = target_of(result.end);
      if (!target.empty() && ++links <= max_links) {
        result.steps.push_back({result.end, target});
        put_ahead(ahead, target);
        result.end = target.starts_with('/') ? "/" : folder;
        continue;
      }
      result.error = ELOOP;
    } else if (!ahead.empty()) {
      if (!S_ISDIR(status.st_mode)) result.error = ENOTDIR;
      if (result.error == 0) result.steps.push_back({result.end, ""});
    }
    result.is_folder = result.error == 0 && S_ISDIR(status.st_mode);
  }
  return result;
}

std::string parent_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == 0 || slash == std::string::npos ? "/" : path.substr(0, slash);
}

bool is_within(const std::string& path, const std::string& folder) {
  return folder == "/" ||
         (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

}  // namespace mcpkeep::process
