// How an entry spells its command, and the `mcpkeep stdio … --` that may stand in front of it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/syntax/document.hpp"
#include "json/write.hpp"

namespace mcpkeep::config {

struct Spelling {
  json::Member command;           // a string or a list
  json::Member args;              // beside it: a list, null or absent
  std::vector<json::View> words;  // the strings of both; never empty

  std::vector<std::string> texts() const;
};

// Returns nothing if the entry has no command, has two, or has words that are not strings.
std::optional<Spelling> spelling_of(json::View entry);

struct Wrapper {
  struct Setting {
    std::string key;
    std::string value;
    std::size_t word = 0;  // which word of the command holds it; 0 if it is yet to be written

    std::string text() const { return key + "=" + value; }
  };

  std::string program;
  std::string name;
  std::vector<Setting> settings;
  std::size_t length = 0;  // in words, up to and with the `--`; at least one more follows
};

// The last setting with that key, which is the one that applies. Null if there is none.
const Wrapper::Setting* find_setting(std::span<const Wrapper::Setting> settings,
                                     std::string_view key);

// Writes the setting as a member of an entry. The value is taken as JSON, or else as a string.
void write_setting(json::Writer& out, const Wrapper::Setting& setting);

// Decides by the program's name alone, which may have a version after it.
bool is_mcpkeep(std::string_view program);

// Returns nothing for any other use of mcpkeep, such as one with --config.
std::optional<Wrapper> wrapper_of(const Spelling& spelling);

// Whether the key only says how mcpkeep keeps a server, and not what the server is or may do.
bool is_about_keeping(std::string_view key);

// Whether the setting can be dropped with the wrapper: it only says how mcpkeep keeps the server,
// or only passes on the folder and the variables that the client gives the wrapper.
bool serves_only_wrapper(const Wrapper::Setting& setting, json::View entry);

// The entry without its wrapper, and without the keys that choose a server's variables and folder
// in mcpkeep but mean nothing to a client.
json::View as_client_reads(json::View entry, Document& document);

// The entry without its wrapper, and with the wrapper's settings as keys. An entry that has one of
// those keys already is returned as it is, since both then apply.
json::View seen_through(json::View entry, Document& document);

}  // namespace mcpkeep::config
