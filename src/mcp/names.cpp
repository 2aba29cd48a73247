#include "mcp/names.hpp"

#include <algorithm>
#include <cstdint>
#include <map>

namespace mcpkeep::mcp {
namespace {

constexpr std::size_t tag_length = 4;
constexpr std::size_t hash_length = 8;
constexpr std::size_t suffix_length = 1 + tag_length + hash_length;
// Clients add a prefix of their own, such as `mcp__mcpkeep__`, and must stay within 64.
constexpr std::size_t shortened_length = 48;

bool is_allowed(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '-';
}

// One `_` for each character that model APIs refuse.
std::string sanitized(std::string_view name) {
  std::string out;
  for (const char c : name) {
    const bool continues_character = (static_cast<unsigned char>(c) & 0xC0U) == 0x80;
    if (!continues_character) out += is_allowed(c) ? c : '_';
  }
  return out;
}

// 64-bit FNV-1a, mixed and written in base 32. Users' permission rules hold the result: it is
// fixed.
std::string hash(std::string_view text, std::size_t length) {
  std::uint64_t value = 0xcbf29ce484222325;
  for (const char c : text) value = (value ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
  std::string digits;
  for (; digits.size() < length; value <<= 5) {
    digits += "abcdefghijklmnopqrstuvwxyz234567"[value >> 59];
  }
  return digits;
}

}  // namespace

Names::Names(const std::vector<std::string>& servers, std::size_t max_length)
    : max_length_(max_length), servers_(servers.size()) {
  // Ties are broken in the order of the names, which the order of the config cannot change.
  std::map<std::string_view, std::size_t> sorted;
  std::map<std::string, int> claims;
  for (std::size_t i = 0; i < servers.size(); ++i) {
    sorted.emplace(servers[i], i);
    ++claims[sanitized(servers[i])];
  }
  for (const auto& [name, index] : sorted) {
    Server& server = servers_[index];
    const std::string spelling = sanitized(name);
    // A server whose name is valid as it stands keeps it; those that only look like it add a tag.
    const bool owns_spelling = spelling == name || claims[spelling] == 1;
    for (std::string salted(name);; salted += '\0') {
      server.tag = hash(salted, tag_length);
      const std::string tagged = spelling + '-' + server.tag;
      server.prefix = (owns_spelling ? spelling : tagged) + '_';
      if (!by_tag_.contains(server.tag) && (owns_spelling || !claims.contains(tagged))) break;
    }
    by_tag_.emplace(server.tag, index);
    by_prefix_.emplace(server.prefix, index);
  }
}

std::string Names::publish(std::size_t server, std::string_view tool) const {
  const Server& own = servers_[server];
  std::string name = own.prefix + std::string(tool);
  if (name.size() <= max_length_ && std::ranges::all_of(tool, is_allowed) && !owner_by_tag(name) &&
      owner_by_prefix(name) == server) {
    return name;
  }
  // The tool's name tells a model more than the server's, so it gets at least half of the room.
  const std::size_t room = std::min(max_length_, shortened_length) - suffix_length;
  const std::string words = sanitized(tool);
  const std::size_t server_room = room - 1 - std::min(words.size(), room / 2);
  name = own.prefix.substr(0, std::min(own.prefix.size() - 1, server_room)) + '_' + words;
  name.resize(std::min(name.size(), room));
  return name + '_' + own.tag + hash(tool, hash_length);
}

std::optional<std::size_t> Names::owner(std::string_view name) const {
  if (name.size() > max_length_) return std::nullopt;
  const auto tagged = owner_by_tag(name);
  return tagged ? tagged : owner_by_prefix(name);
}

std::optional<std::size_t> Names::owner_by_tag(std::string_view name) const {
  if (name.size() <= suffix_length || name[name.size() - suffix_length] != '_') return std::nullopt;
  const auto found = by_tag_.find(name.substr(name.size() - suffix_length + 1, tag_length));
  if (found == by_tag_.end()) return std::nullopt;
  return found->second;
}

std::optional<std::size_t> Names::owner_by_prefix(std::string_view name) const {
  for (std::size_t length = name.size(); length > 0; --length) {
    if (name[length - 1] != '_') continue;
    const auto found = by_prefix_.find(name.substr(0, length));
    if (found != by_prefix_.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace mcpkeep::mcp
