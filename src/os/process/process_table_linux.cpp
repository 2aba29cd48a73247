#include <unistd.h>

#include <charconv>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "os/file.hpp"
#include "os/file_status.hpp"
#include "os/path.hpp"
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

ProcessInfo::Input input_named(std::string_view target) {
  if (target.starts_with("pipe:")) return ProcessInfo::Input::pipe;
  if (target.starts_with("socket:")) return ProcessInfo::Input::socket;
  const bool is_terminal = target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
  return is_terminal ? ProcessInfo::Input::terminal : ProcessInfo::Input::other;
}

std::optional<ProcessInfo> read_process(const std::string& folder) {
  // proc_pid_stat(5), counted from the field after the name, which may hold any character.
  constexpr std::size_t state = 0;
  constexpr std::size_t parent = 1;
  constexpr std::size_t resident_pages = 21;
  const auto line = read_file(folder + "/stat", longest_proc_file);
  if (!line) return std::nullopt;
  const std::size_t open = line->find('(');
  const std::size_t close = line->rfind(") ");
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(*line).substr(close + 2), ' ');
  if (fields.size() <= resident_pages || fields[state] == "Z") return std::nullopt;

  ProcessInfo info{leading_number<int>(fields[parent]), line->substr(open + 1, close - open - 1)};
  const auto status = file_status(folder);
  info.is_ours = status && status->owner == FileStatus::Owner::us;
  if (!info.is_ours) return info;
  info.resident_bytes =
      leading_number<std::size_t>(fields[resident_pages]) * ::sysconf(_SC_PAGESIZE);
  if (auto words = read_file(folder + "/cmdline", longest_proc_file); words && !words->empty()) {
    if (words->back() == '\0') words->pop_back();
    for (const std::string_view word : split(*words, '\0')) info.words.emplace_back(word);
  }
  info.directory = link_target(folder + "/cwd");
  info.input_id = link_target(folder + "/fd/0");
  info.input = input_named(info.input_id);
  return info;
}

}  // namespace

std::map<int, ProcessInfo> read_process_table() {
  std::map<int, ProcessInfo> table;
  for (const std::string& folder : list_folder("/proc")) {
    const int pid = leading_number<int>(base_name(folder));
    if (pid == 0) continue;
    if (auto info = read_process(folder)) table.emplace(pid, std::move(*info));
  }
  return table;
}

std::optional<std::set<std::string>> pipes_written_by(int pid) {
  const std::string folder = "/proc/" + std::to_string(pid);
  // We may be allowed to list a process's descriptors, and yet not to read their links.
  if (link_target(folder + "/cwd").empty()) return std::nullopt;
  std::set<std::string> pipes;
  for (const std::string& link : list_folder(folder + "/fd")) {
    std::string target = link_target(link);
    if (!target.starts_with("pipe:")) continue;
    // The link's own permissions say whether the descriptor was opened for writing.
    const auto status = link_status(link);
    if (status && (status->permissions & 0200U) != 0) pipes.insert(std::move(target));
  }
  return pipes;
}

}  // namespace mcpkeep::process
