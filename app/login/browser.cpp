#include "login/browser.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include "base/text.hpp"
#include "config/paths.hpp"

namespace mcpkeep::app {
namespace {

// `command` is a program and its options, among which `%s` may stand for the URL.
bool start_browser(std::string_view command, const std::string& url) {
  std::vector<std::string> words;
  if (config::is_regular_file(std::string(command))) {
    words.emplace_back(command);
  } else {
    for (const std::string_view word : split(command, ' ')) {
      if (!word.empty() && word != "%s") words.emplace_back(word);
    }
  }
  if (words.empty()) return false;
  words.push_back(url);
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  // It outlives us, so it gets neither our terminal nor its signals.
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd)
    ::posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  pid_t pid = 0;
  const int error =
      ::posix_spawnp(&pid, words[0].c_str(), &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return error == 0;
}

}  // namespace

bool open_browser(const std::string& url, const Environment& environment) {
  const auto has = [&](std::string_view name) {
    return !config::value_of(environment, name).empty();
  };
  for (const std::string_view command : split(config::value_of(environment, "BROWSER"), ':')) {
    if (start_browser(command, url)) return true;
  }
  const bool has_desktop = has("DISPLAY") || has("WAYLAND_DISPLAY");
  return has_desktop && !has("SSH_CONNECTION") && start_browser("xdg-open", url);
}

}  // namespace mcpkeep::app
