#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "os/file.hpp"
#include "os/process/process_table.hpp"

namespace mcpkeep::process {
namespace {

// No command line is longer.
constexpr std::size_t longest_proc_file = 8 * mebibyte;

template <typename Number>
Number leading_number(std::string_view text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string link_target(const std::filesystem::path& link) {
  std::error_code gone;
  return std::filesystem::read_symlink(link, gone);
}

ProcessInfo::Input input_named(std::string_view target) {
  if (target.starts_with("pipe:")) return ProcessInfo::Input::pipe;
  if (target.starts_with("socket:")) return ProcessInfo::Input::socket;
  const bool is_terminal = target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
  return is_terminal ? ProcessInfo::Input::terminal : ProcessInfo::Input::other;
}

std::optional<ProcessInfo> sight(const std::filesystem::path& folder) {
  // proc_pid_stat(5), counted from the field after the name, which may hold any character.
  constexpr std::size_t state = 0;
  constexpr std::size_t parent = 1;
  constexpr std::size_t resident_pages = 21;
  const auto line = read_file(folder / "stat", longest_proc_file);
  if (!line) return std::nullopt;
  const std::size_t open = line->find('(');
  const std::size_t close = line->rfind(") ");
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(*line).substr(close + 2), ' ');
  if (fields.size() <= resident_pages || fields[state] == "Z") return std::nullopt;

  ProcessInfo sighting{leading_number<int>(fields[parent]),
                       line->substr(open + 1, close - open - 1)};
  struct stat status{};
  sighting.is_ours = ::stat(folder.c_str(), &status) == 0 && status.st_uid == ::geteuid();
  if (!sighting.is_ours) return sighting;
  sighting.resident_bytes =
      leading_number<std::size_t>(fields[resident_pages]) * ::sysconf(_SC_PAGESIZE);
  if (auto words = read_file(folder / "cmdline", longest_proc_file); words && !words->empty()) {
    if (words->back() == '\0') words->pop_back();
    for (const std::string_view word : split(*words, '\0')) sighting.words.emplace_back(word);
  }
  sighting.directory = link_target(folder / "cwd");
  sighting.input_id = link_target(folder / "fd/0");
  sighting.input = input_named(sighting.input_id);
  return sighting;
}

}  // namespace

std::map<int, ProcessInfo> read_process_table() {
  std::map<int, ProcessInfo> census;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const int pid = leading_number<int>(entry->path().filename().native());
    if (pid == 0) continue;
    if (auto sighting = sight(entry->path())) census.emplace(pid, std::move(*sighting));
  }
  return census;
}

std::optional<std::set<std::string>> pipes_written_by(int pid) {
  const std::string folder = "/proc/" + std::to_string(pid);
  // A list of descriptors can be open to one who may not follow its links.
  if (link_target(folder + "/cwd").empty()) return std::nullopt;
  std::set<std::string> pipes;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder + "/fd", error), end;
       !error && entry != end; entry.increment(error)) {
    std::string target = link_target(entry->path());
    // The link's own mode says how the descriptor was opened.
    struct stat status{};
    if (target.starts_with("pipe:") && ::lstat(entry->path().c_str(), &status) == 0 &&
        (status.st_mode & S_IWUSR) != 0) {
      pipes.insert(std::move(target));
    }
  }
  if (error) return std::nullopt;
  return pipes;
}

}  // namespace mcpkeep::process
