#include "auth/key_format.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "json/scan.hpp"

namespace mcpkeep::auth {
namespace {

constexpr int key_file_format = 1;
constexpr std::size_t longest_key_name = 64;
constexpr std::string_view nameless_key_prefix = "api-key-";

using Globs = std::optional<std::vector<std::string>>;

bool read_globs(json::View list, Globs& globs) {
  if (!list) return true;
  globs.emplace();
  for (const json::View glob : list.elements()) {
    if (!glob.is_string()) return false;
    globs->push_back(glob.string());
  }
  return list.is_array();
}

void write_globs(json::Writer& out, std::string_view name, const Globs& globs) {
  if (!globs) return;
  out.key(name).begin_array();
  for (const std::string& glob : *globs) out.string(glob);
  out.end_array();
}

Result<NamedKey> read_named_key(json::View entry) {
  const auto picked = json::pick(
      entry, {"name", "sha256", "created", "admin", "servers", "tools", "read_only", "rate"});
  const auto& [name, hash, created, admin, servers, tools, read_only, rate] = picked.values;
  if (picked.has_others || !picked.duplicate.empty())
    return Error{"has a member that is unknown, or one twice"};
  NamedKey named{
      {.name = name.string(), .is_admin = admin.is_true(), .is_read_only = read_only.is_true()},
      hash.string(),
      created.string()};
  if (!problem_with_key_name(named.key.name).empty()) return Error{R"(has no valid "name")"};
  if (named.sha256.size() != 64 ||
      named.sha256.find_first_not_of("0123456789abcdef") != std::string::npos)
    return Error{R"(has no valid "sha256")"};
  for (const json::View flag : {admin, read_only}) {
    if (flag && flag.kind() != json::Kind::boolean)
      return Error{R"(needs true or false for "admin" and "read_only")"};
  }
  if (!read_globs(servers, named.key.servers) || !read_globs(tools, named.key.tools))
    return Error{R"(needs lists of strings for "servers" and "tools")"};
  named.key.rate = gateway::Rate::parse(rate.string());
  if (rate && !named.key.rate) return Error{R"(has no valid "rate")"};
  return named;
}

// The result is short enough for std::string to hold without allocating.
std::string account_for(const std::string& digest) {
  return to_hex(sha256("mcpkeep account " + digest)).substr(0, 15);
}

}  // namespace

std::string problem_with_key_name(std::string_view name) {
  const auto is_allowed = [](char c) {
    return is_alphanumeric(c) || c == '-' || c == '_' || c == '.' || c == '@';
  };
  if (name.empty() || name.size() > longest_key_name || !is_alphanumeric(name.front()) ||
      !std::ranges::all_of(name, is_allowed)) {
    return fmt::format(
        "a key's name is up to {} letters, digits and `-_.@`, and begins with a letter or a digit",
        longest_key_name);
  }
  if (!name.starts_with(nameless_key_prefix)) return {};
  return fmt::format("names that begin with {} are for the keys of --api-key", nameless_key_prefix);
}

Result<NamedKeys> parse_named_keys(std::string_view text) {
  const auto scanned = json::scan(text, 8);
  if (!scanned) {
    return Error{fmt::format("it is not JSON: {} at line {}", scanned.error().problem,
                             json::position_of(text, scanned.error().offset).line)};
  }
  if (scanned->has_bad_utf8) return Error{"it is not UTF-8"};
  const auto picked = json::pick(scanned->value, {"format", "keys"});
  const auto& [format, entries] = picked.values;
  if (format.integer() > key_file_format) return Error{"a newer mcpkeep has written it"};
  if (format.integer() != key_file_format || !entries.is_array() || picked.has_others ||
      !picked.duplicate.empty())
    return Error{R"(it must be {"format": 1, "keys": […]})"};
  NamedKeys keys;
  std::set<std::string> names;
  std::set<std::string> hashes;
  for (const json::View entry : entries.elements()) {
    auto named = read_named_key(entry);
    if (!named) return Error{fmt::format("key {} {}", keys.size() + 1, named.error().message)};
    if (!names.insert(named->key.name).second || !hashes.insert(named->sha256).second)
      return Error{fmt::format("key {} has the name or the hash of another", keys.size() + 1)};
    keys.push_back(std::move(*named));
  }
  return keys;
}

std::string format_named_keys(const NamedKeys& keys) {
  json::Writer out;
  out.begin_object().key("format").integer(key_file_format).key("keys").begin_array();
  for (const NamedKey& named : keys) {
    write_public_part(out.begin_object(), named);
    out.key("sha256").string(named.sha256).end_object();
  }
  return json::indented(json::View::trusted(out.end_array().end_object().take())) + '\n';
}

void write_public_part(json::Writer& out, const NamedKey& named) {
  const gateway::Key& key = named.key;
  out.key("name").string(key.name).key("created").string(named.created);
  out.key("admin").boolean(key.is_admin).key("read_only").boolean(key.is_read_only);
  write_globs(out, "servers", key.servers);
  write_globs(out, "tools", key.tools);
  if (key.rate) out.key("rate").string(key.rate->text());
}

std::vector<std::string> keys_in_lines(std::string_view text) {
  std::vector<std::string> keys;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view key = trimmed(line);
    if (!key.empty() && !key.starts_with('#')) keys.emplace_back(key);
  }
  return keys;
}

void add_named_keys(Keys& keys, const NamedKeys& named) {
  for (const NamedKey& each : named) {
    std::string digest;
    for (std::size_t at = 0; at + 1 < each.sha256.size(); at += 2) {
      unsigned char byte = 0;
      std::from_chars(each.sha256.data() + at, each.sha256.data() + at + 2, byte, 16);
      digest += static_cast<char>(byte);
    }
    gateway::Key key = each.key;
    key.account = account_for(digest);
    keys.insert_or_assign(std::move(digest), std::move(key));
  }
}

void add_admin_keys(Keys& keys, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    const std::string digest = sha256(text);
    keys.try_emplace(digest,
                     gateway::Key{std::string(nameless_key_prefix) + to_hex(digest).substr(0, 6),
                                  account_for(digest), true});
  }
}

}  // namespace mcpkeep::auth
