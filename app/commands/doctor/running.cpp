#include "commands/doctor/running.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/text.hpp"
#include "config/glob.hpp"
#include "config/paths.hpp"
#include "os/process/process_table.hpp"

namespace mcpkeep::app::doctor {
namespace {

using process::ProcessInfo;
using Census = std::map<int, ProcessInfo>;

// Besides process 1, these inherit a process whose parent has died.
constexpr std::string_view reapers[] = {"systemd",   "init",      "tini",   "docker-init",
                                        "dumb-init", "catatonit", "upstart"};

// npm puts its whole command line in the place of the first word, and pads the others.
std::vector<std::string> words_seen(const ProcessInfo& sighting) {
  std::vector<std::string> words = sighting.words;
  if (!words.front().starts_with("npm exec ")) return words;
  const std::string title = std::move(words.front());
  words.clear();
  for (const std::string_view word : split(trimmed(title), ' ')) words.emplace_back(word);
  return words;
}

const EntryFinding* entry_of(const ProcessInfo& sighting,
                             const std::vector<FileFinding>& findings) {
  if (sighting.words.empty() || sighting.input == ProcessInfo::Input::terminal) return nullptr;
  const Signature seen = signature_of(words_seen(sighting), sighting.directory);
  // What npx starts is a link into the package's folder, under a name of the package's choosing.
  const std::string file = seen.name.starts_with('/') ? config::real_path(seen.name) : "";
  for (const FileFinding& finding : findings) {
    for (const EntryFinding& entry : finding.entries) {
      if (!entry.signature) continue;
      const Signature& wanted = *entry.signature;
      const bool is_program = runs_program_of(seen, wanted) ||
                              (wanted.is_package && file.find("/node_modules/" + wanted.name +
                                                              "/") != std::string::npos);
      if (is_program && config::glob_matches(entry.args_glob, seen.args)) return &entry;
    }
  }
  return nullptr;
}

// Launchers such as npm and `sh -c` hand their own stdin down, and a client does not.
int top_of(int pid, const Census& census) {
  const ProcessInfo& start = census.at(pid);
  if (start.input == ProcessInfo::Input::other) return pid;
  // A census is not taken in one instant, so its parents could form a ring.
  for (std::size_t steps = 0; steps < census.size(); ++steps) {
    const auto parent = census.find(census.at(pid).parent);
    if (parent == census.end() || parent->second.input_id != start.input_id) break;
    pid = parent->first;
  }
  return pid;
}

class Holders {
 public:
  explicit Holders(const Census& census) : census_(census) {}

  Running::Holder of(const ProcessInfo& top, std::string_view parent_name) {
    using enum Running::Holder;
    if (parent_name == "mcp-keeper") return mcpkeep;
    if (top.input == ProcessInfo::Input::pipe) {
      if (written_pipes().contains(top.input_id)) return client;
      if (process::pipes_written_by(top.parent)) return nobody;
    }
    // The other end of a socket is not shown, nor are the pipes of a parent that hides them.
    const bool is_reaper = top.parent == 1 || std::ranges::count(reapers, parent_name) > 0 ||
                           parent_name.starts_with("Relay(");  // under WSL
    return is_reaper ? nobody : client;
  }

 private:
  const std::set<std::string>& written_pipes() {
    if (written_pipes_) return *written_pipes_;
    written_pipes_.emplace();
    for (const auto& [pid, sighting] : census_) {
      if (!sighting.is_ours) continue;
      if (auto pipes = process::pipes_written_by(pid)) written_pipes_->merge(*pipes);
    }
    return *written_pipes_;
  }

  const Census& census_;
  std::optional<std::set<std::string>> written_pipes_;
};

// The highest of the process and its ancestors that is one of the servers.
Running* server_above(int pid, const Census& census, std::map<int, Running>& servers) {
  Running* highest = nullptr;
  for (std::size_t steps = 0; steps < census.size() && census.contains(pid); ++steps) {
    if (const auto server = servers.find(pid); server != servers.end()) highest = &server->second;
    pid = census.at(pid).parent;
  }
  return highest;
}

}  // namespace

std::vector<Running> find_running(const std::vector<FileFinding>& findings) {
  const Census census = process::read_process_table();
  std::map<int, Running> servers;
  for (const auto& [pid, sighting] : census) {
    if (const EntryFinding* const entry = entry_of(sighting, findings)) {
      const int top = top_of(pid, census);
      servers.try_emplace(top, Running{top, entry->where});
    }
  }
  for (const auto& [pid, sighting] : census) {
    if (Running* const server = server_above(pid, census, servers)) {
      ++server->processes;
      server->resident_bytes += sighting.resident_bytes;
    }
  }
  Holders holders(census);
  std::vector<Running> running;
  for (auto& [pid, server] : servers) {
    if (server.processes == 0) continue;
    const ProcessInfo& top = census.at(pid);
    server.parent = top.parent;
    if (census.contains(top.parent)) server.parent_name = census.at(top.parent).name;
    server.holder = holders.of(top, server.parent_name);
    running.push_back(std::move(server));
  }
  return running;
}

}  // namespace mcpkeep::app::doctor
