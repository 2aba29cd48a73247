#include "base/folders.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace mcpkeep {
namespace {

// The convention is that a relative path counts as unset.
std::string absolute_variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found != environment.end() && found->second.starts_with('/') ? found->second : "";
}

std::string own_folder(const Environment& environment, std::string_view variable,
                       std::string_view below_home) {
  std::string base = absolute_variable(environment, variable);
  if (base.empty()) {
    base = absolute_variable(environment, "HOME");
    if (base.empty()) return {};
    base += below_home;
  }
  return base + "/mcpkeep";
}

bool is_our_folder(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid();
}

bool is_home_of_account(const std::string& path) {
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  ::getpwuid_r(::geteuid(), &account, text.data(), text.size(), &found);
  return found != nullptr && path == found->pw_dir;
}

}  // namespace

std::string config_folder(const Environment& environment) {
  return own_folder(environment, "XDG_CONFIG_HOME", "/.config");
}

std::string state_folder(const Environment& environment) {
  return own_folder(environment, "XDG_STATE_HOME", "/.local/state");
}

std::string cache_folder(const Environment& environment) {
  return own_folder(environment, "XDG_CACHE_HOME", "/.cache");
}

std::string socket_folder(const Environment& environment) {
  const std::string named = absolute_variable(environment, "XDG_RUNTIME_DIR");
  if (is_our_folder(named)) return named + "/mcpkeep";
  // Some editors pass on little more than HOME and PATH, and must find the same daemon.
  const std::string usual = "/run/user/" + std::to_string(::geteuid());
  if (is_our_folder(usual) && is_home_of_account(absolute_variable(environment, "HOME")))
    return usual + "/mcpkeep";
  const std::string state = state_folder(environment);
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return state.empty() ? state : state + "/run-" + host.data();
}

}  // namespace mcpkeep
