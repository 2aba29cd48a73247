// How an entry spells its command, and the `mcpkeep stdio … --` that may stand in front of it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/document.hpp"
#include "json/write.hpp"

namespace mcpkeep::config {

struct Spelling {
  json::Member command;           // a string or a list
  json::Member args;              // beside it: a list, null or absent
  std::vector<json::View> words;  // the strings of both; never empty

  std::vector<std::string> texts() const;
};

// Nothing, if the entry has no command, has two, or has words that are not strings.
std::optional<Spelling> spelling_of(json::View entry);

struct Wrapper {
  struct Setting {
    std::string key;
    std::string value;
  };

  std::string program;
  std::string name;
  std::vector<Setting> settings;
  std::size_t length = 0;  // in words, up to and with the `--`; at least one more follows
};

// As a member of an entry. The value is JSON, or else a string.
void write_setting(json::Writer& out, const Wrapper::Setting& setting);

// By its name alone, which may have a version after it.
bool is_mcpkeep(std::string_view program);

// Nothing for any other use of mcpkeep, such as one with --config.
std::optional<Wrapper> wrapper_of(const Spelling& spelling);

// Whether the key only says how mcpkeep keeps a server, and not what the server is or may do.
bool is_about_keeping(std::string_view key);

// The entry without its wrapper, and with the wrapper's settings as keys. An entry that has one of
// those keys already is returned as it is, since both then apply.
json::View seen_through(json::View entry, Document& document);

}  // namespace mcpkeep::config
