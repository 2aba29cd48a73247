#include "serve/key_watch.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/entry/side_files.hpp"

namespace mcpkeep::serve {
namespace {

constexpr Duration key_retry{1000};

}  // namespace

KeyWatch::KeyWatch(runtime::Runtime& runtime, auth::Keyring& keyring, KeySources sources,
                   auth::Keys first)
    : log_(runtime.context().log),
      keyring_(keyring),
      sources_(std::move(sources)),
      present_(std::move(first)),
      watch_(runtime.file_events(), [this] { reload(); }),
      again_(runtime.context().clock, [this] { reload(); }) {
  if (!present_.empty()) keyring_.set(present_);
}

void KeyWatch::follow() {
  std::vector<std::string> paths = sources_.lists;
  if (!sources_.store.path().empty()) paths.push_back(sources_.store.path());
  must_poll_ = watch_.watch(std::move(paths)) != 0;
  keyring_.refresh = [this] { renew_lease(); };
  reload();
}

// The lists are written in place, so they are read only once they have been quiet.
void KeyWatch::reload() {
  admin_keys_ = sources_.fixed;
  list_problems_.clear();
  for (const std::string& path : sources_.lists) {
    if (const auto text = config::read_side_file(path, largest_key_list)) {
      auth::add_admin_keys(admin_keys_, auth::keys_in_lines(*text));
    } else {
      list_problems_.push_back(
          fmt::format("cannot read the keys in {}: {}", quote(path), text.error().message));
    }
  }
  read_store();
}

// The lease goes by the system's clock, because the loop's stands still during a turn.
void KeyWatch::renew_lease() {
  const Time now = std::chrono::steady_clock::now();
  if (now < lease_ends_) return;
  lease_ends_ = now + auth::key_lease;
  if (sources_.store.stamp() != stamp_) read_store();
}

void KeyWatch::read_store() {
  stamp_ = sources_.store.stamp();
  auth::Keys keys = admin_keys_;
  std::vector<std::string> problems = list_problems_;
  if (const auto named = sources_.store.read()) {
    auth::add_named_keys(keys, *named);
  } else {
    problems.push_back(named.error().message);
  }
  for (const std::string& problem : problems) {
    if (std::ranges::count(reported_, problem) == 0)
      log_(Level::error, "{}. Until then its keys are refused", problem);
  }
  reported_ = std::move(problems);
  if (keys != present_ || (!reported_.empty() && !keyring_.is_locked())) {
    present_ = std::move(keys);
    keyring_.set(present_);
    log_(present_.empty() ? Level::warn : Level::info, "accepting {}{}",
         counted(present_.size(), "API key"),
         present_.empty() ? ", so every request is refused until one is added" : "");
  }
  if (!reported_.empty() || (must_poll_ && keyring_.is_locked())) again_.start(key_retry);
}

}  // namespace mcpkeep::serve
