// API keys as text: the file of named keys, and lists of keys as llama.cpp takes them. No I/O.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "auth/keyring.hpp"
#include "base/result.hpp"
#include "json/write.hpp"

namespace mcpkeep::auth {

struct NamedKey {
  gateway::Key key;    // without its account
  std::string sha256;  // in hexadecimal
  std::string created;

  bool operator==(const NamedKey&) const = default;
};

using NamedKeys = std::vector<NamedKey>;

// What is wrong with a name for a key, or nothing.
std::string problem_with_key_name(std::string_view name);

// An unknown member is an error, since it might be a limit that a later release enforces.
Result<NamedKeys> parse_named_keys(std::string_view text);
std::string format_named_keys(const NamedKeys& keys);
// Writes every member except the hash into the object that `out` has open.
void write_public_part(json::Writer& out, const NamedKey& named);

// Returns one key for each line of a decoded text that is not empty and does not begin with `#`.
std::vector<std::string> keys_in_lines(std::string_view text);

void add_named_keys(Keys& keys, const NamedKeys& named);
void add_admin_keys(Keys& keys, const std::vector<std::string>& texts);

}  // namespace mcpkeep::auth
