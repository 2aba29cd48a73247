#include "host/catalog_folder.hpp"

#include <fmt/core.h>
// The plain digest functions need no provider, whose loading costs megabytes and milliseconds.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "base/file.hpp"
#include "base/limits.hpp"
#include "host/catalog_format.hpp"

namespace mcpkeep::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view key_header = "mcpkeep cache key 1\n";
constexpr std::size_t key_length = SHA256_CBLOCK;  // hexadecimal digits, used as they stand
constexpr std::size_t largest_catalog = 1024 * mebibyte;
constexpr auto unused_after = std::chrono::days(90);

// These differ between two terminals or logins of one user, and are no reason to ask again. The
// list is part of the stored format: a change loses the files of those who have such a variable.
bool is_incidental(std::string_view name) {
  constexpr std::string_view names[] = {"_",
                                        "SHLVL",
                                        "PWD",
                                        "OLDPWD",
                                        "TERM",
                                        "COLORTERM",
                                        "COLUMNS",
                                        "LINES",
                                        "NO_COLOR",
                                        "WINDOWID",
                                        "STY",
                                        "TMUX",
                                        "TMUX_PANE",
                                        "GPG_TTY",
                                        "SSH_TTY",
                                        "SSH_CLIENT",
                                        "SSH_CONNECTION",
                                        "SSH_AUTH_SOCK",
                                        "SSH_AGENT_PID",
                                        "INVOCATION_ID",
                                        "JOURNAL_STREAM",
                                        "SYSTEMD_EXEC_PID",
                                        "DBUS_SESSION_BUS_ADDRESS",
                                        "XAUTHORITY",
                                        "SESSION_MANAGER",
                                        "DESKTOP_STARTUP_ID",
                                        "XDG_ACTIVATION_TOKEN",
                                        "WT_SESSION",
                                        "WSL_INTEROP"};
  constexpr std::string_view prefixes[] = {"TERM_",   "XDG_SESSION_", "GNOME_TERMINAL_", "KONSOLE_",
                                           "KITTY_",  "ALACRITTY_",   "WEZTERM_",        "ZELLIJ",
                                           "VSCODE_", "STARSHIP_",    "ATUIN_"};
  return std::ranges::count(names, name) > 0 ||
         std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::string identity(const pool::CatalogKey& key) {
  std::string text;
  const auto add = [&](std::string_view part) { text += fmt::format("{}:{}", part.size(), part); };
  add(key.client);
  add(key.protocol == config::Protocol::legacy   ? "legacy"
      : key.protocol == config::Protocol::modern ? "modern"
                                                 : "auto");
  add(key.launch.directory);
  add(key.launch.command);
  add(std::to_string(key.launch.args.size()));
  for (const std::string& argument : key.launch.args) add(argument);
  for (const auto& [name, value] : key.launch.environment) {
    if (is_incidental(name)) continue;
    add(name);
    add(value);
  }
  return text;
}

// One of HMAC's two passes (RFC 2104), for a key of exactly one block.
std::string keyed_pass(std::string key, char pad, std::string_view text) {
  for (char& c : key) c = static_cast<char>(c ^ pad);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, key.data(), key.size());
  SHA256_Update(&state, text.data(), text.size());
  SHA256_Final(digest.data(), &state);
  return {digest.begin(), digest.end()};
}

}  // namespace

std::optional<pool::StoredCatalog> CatalogFolder::load(const pool::CatalogKey& key) {
  if (!read_secret()) return std::nullopt;
  const std::string file = file_of(key);
  std::error_code error;
  const auto written = fs::last_write_time(file, error);
  if (error || !fs::is_regular_file(file, error)) return std::nullopt;
  const auto text = read_file(file, largest_catalog);
  auto catalog = text ? decode_catalog(*text) : std::nullopt;
  if (!catalog) return std::nullopt;
  // A time in the future is as doubtful as an old one.
  const auto age = std::chrono::abs(fs::file_time_type::clock::now() - written);
  return pool::StoredCatalog{std::move(*catalog),
                             std::min<Duration>(std::chrono::floor<Duration>(age), unused_after)};
}

int CatalogFolder::save(const pool::CatalogKey& key, const mcp::Catalog& catalog) {
  if (const int error = make_private_folder(path_)) return error;
  if (const int error = read_secret() ? 0 : make_secret()) return error;
  if (!std::exchange(pruned_, true)) prune();
  return write_file(file_of(key), encode_catalog(catalog), 0600);
}

void CatalogFolder::erase(const pool::CatalogKey& key) {
  std::error_code ignored;
  if (read_secret()) fs::remove(file_of(key), ignored);
}

// Read each time, since the folder may be deleted at any moment.
bool CatalogFolder::read_secret() {
  const std::string file = path_ + "/key";
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return false;
  const auto text = read_file(file, kibibyte);
  if (!text || !text->starts_with(key_header) || text->size() != key_header.size() + key_length) {
    return false;
  }
  secret_ = text->substr(key_header.size());
  return true;
}

int CatalogFolder::make_secret() {
  const std::string file = path_ + "/key";
  const std::string text = std::string(key_header) + random_hex(key_length / 2);
  // Of two that start together, one wins. Only a damaged key is replaced.
  if (write_file(file, text, 0600, IfExists::keep) == 0 || read_secret())
    return read_secret() ? 0 : EIO;
  if (const int error = write_file(file, text, 0600)) return error;
  return read_secret() ? 0 : EIO;
}

std::string CatalogFolder::file_of(const pool::CatalogKey& key) const {
  std::string file = path_ + "/";
  for (const char byte :
       keyed_pass(secret_, 0x5c, keyed_pass(secret_, 0x36, identity(key))).substr(0, 16)) {
    file += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  }
  return file + ".json";
}

// Each change to a launch leaves its old file behind.
void CatalogFolder::prune() const {
  const auto oldest = fs::file_time_type::clock::now() - unused_after;
  std::error_code error;
  for (fs::directory_iterator file(path_, error), end; !error && file != end;
       file.increment(error)) {
    const fs::path extension = file->path().extension();
    std::error_code gone;
    if ((extension == ".json" || extension == ".tmp") && file->last_write_time(gone) < oldest &&
        !gone) {
      fs::remove(file->path(), gone);
    }
  }
}

}  // namespace mcpkeep::host
