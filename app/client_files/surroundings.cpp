#include "client_files/surroundings.hpp"

#include <fmt/core.h>

#include <chrono>
#include <filesystem>

#include "base/text.hpp"
#include "config/entry/side_files.hpp"
#include "config/load/client_files.hpp"
#include "config/paths.hpp"
#include "config/syntax/encoding.hpp"
#include "os/process/run_command.hpp"

namespace mcpkeep::app::adopt {
namespace {

constexpr Duration git_limit = std::chrono::seconds(30);

bool is_in_repository(std::string_view path) {
  while (path != "/") {
    path = config::folder_of(path);
    if (config::exists(config::resolved(path, ".git"))) return true;
  }
  return false;
}

bool mentions(const std::string& path, std::string_view word) {
  const auto text = config::read_side_file(path, config::LoadOptions().max_config_bytes);
  return text && text->find(word) != std::string::npos;
}

std::string file_with_command_rules(const config::File& file, const std::string& project,
                                    const config::ProcessContext& caller) {
  if (file.dialect->client == config::Client::codex) {
    const std::string path = "/etc/codex/requirements.toml";
    return mentions(path, "mcp_servers") ? path : "";
  }
  if (file.dialect->client != config::Client::claude_code) return {};
  const std::string_view moved = config::value_of(caller.environment, "CLAUDE_CONFIG_DIR");
  const std::string own =
      moved.empty() ? config::resolved(config::value_of(caller.environment, "HOME"), ".claude")
                    : config::resolved(caller.directory, moved);
  const std::string& root = project.empty() ? file.place.root : project;
  for (const std::string& path :
       {std::string("/etc/claude-code/managed-settings.json"), own + "/settings.json",
        root + "/.claude/settings.json", root + "/.claude/settings.local.json"}) {
    if (mentions(path, "\"serverCommand\"")) return path;
  }
  return {};
}

}  // namespace

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code error;
  return std::filesystem::equivalent(a, b, error);
}

Result<std::string> own_program(const config::ProcessContext& caller) {
  std::string path = config::real_path("/proc/self/exe");
  for (const std::string_view folder : split(config::value_of(caller.environment, "PATH"), ':')) {
    std::string link = config::resolved(folder, "mcpkeep");
    if (!folder.starts_with('/') || !is_same_file(link, path)) continue;
    path = std::move(link);
    break;
  }
  if (!config::is_mcpkeep(path)) {
    return Error{fmt::format("this program, {}, must be named mcpkeep", quote(path))};
  }
  if (path.find_first_of("${") != std::string::npos || !config::is_utf8(path)) {
    return Error{fmt::format(
        "clients would not read the path {} as it is; install mcpkeep elsewhere", quote(path))};
  }
  return path;
}

Tracking tracking_of(const std::string& path, const config::ProcessContext& caller) {
  const std::string real = config::real_path(path);
  if (!is_in_repository(real)) return Tracking::untracked;
  // Inside a hook, GIT_DIR and the like name another repository.
  Environment environment = caller.environment;
  std::erase_if(environment,
                [](const auto& variable) { return variable.first.starts_with("GIT_"); });
  // A repository's own settings could name a program as its monitor.
  const auto code =
      process::run_command({"git", "-C", std::string(config::folder_of(real)), "-c",
                            "core.fsmonitor=", "--literal-pathspecs", "ls-files", "--error-unmatch",
                            "--", std::string(config::base_name(real))},
                           environment, git_limit);
  return code == 0 ? Tracking::tracked : code == 1 ? Tracking::untracked : Tracking::unknown;
}

std::string reason_in_command_rules(const config::File& file, const std::string& project,
                                    const config::ProcessContext& caller) {
  const std::string path = file_with_command_rules(file, project, caller);
  return path.empty() ? path : path + " allows or denies servers by their commands";
}

}  // namespace mcpkeep::app::adopt
