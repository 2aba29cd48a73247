#include "config/paths.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/text.hpp"
#include "config/words.hpp"

namespace mcpkeep::config {

std::string_view value_of(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string_view() : found->second;
}

std::string resolved(std::string_view base, std::string_view path) {
  std::string joined;
  bool climbs = false;
  for (const std::string_view part : {path.starts_with('/') ? "" : base, path}) {
    for (const std::string_view segment : split(part, '/')) {
      if (segment.empty() || segment == ".") continue;
      climbs = climbs || segment == "..";
      joined.append("/").append(segment);
    }
  }
  if (joined.empty()) return "/";
  if (!climbs) return joined;
  // What follows the last `..` may be a link that is meant as it stands.
  const std::size_t end = (joined + "/").rfind("/../") + 3;
  std::array<char, PATH_MAX> real;
  if (::realpath(joined.substr(0, end).c_str(), real.data()) == nullptr) return joined;
  return resolved(real.data(), "." + joined.substr(end));
}

std::string_view folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == 0 || slash == std::string_view::npos ? "/" : path.substr(0, slash);
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool starts_at_home(std::string_view text) {
  return text == "~" || text.starts_with("~/");
}

std::string with_home(std::string_view text, const Environment& environment) {
  const std::string_view home = value_of(environment, "HOME");
  if (home.empty() || !starts_at_home(text)) return std::string(text);
  return std::string(home).append(text.substr(1));
}

std::string config_home(const Environment& environment) {
  // The XDG specification has a relative path ignored.
  const std::string_view chosen = value_of(environment, "XDG_CONFIG_HOME");
  if (chosen.starts_with('/')) return resolved("/", chosen);
  const std::string_view home = value_of(environment, "HOME");
  return home.empty() ? "" : resolved(home, ".config");
}

bool is_windows_path(std::string_view path) {
  if (path.size() < 3) return false;
  const bool has_drive = name_length(path) == 1 && path[1] == ':';
  // A lower-case `a:/b` is more likely a host or a volume, and `.\.` a pattern.
  if (has_drive) return path[2] == '\\' || (path[2] == '/' && path[0] >= 'A' && path[0] <= 'Z');
  return path.starts_with(".\\") && name_length(path.substr(2)) > 1;
}

bool is_descriptor(std::string_view path) {
  return path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

bool exists(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0;
}

bool is_regular_file(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::string stamp_of_file(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

}  // namespace mcpkeep::config
