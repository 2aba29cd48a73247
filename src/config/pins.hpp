// The tool definitions that the user has accepted from one server, and their files.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.hpp"
#include "json/view.hpp"

namespace mcpkeep::config {

struct ProcessContext;
struct Config;
struct Source;

// Names with their canonical definitions. A name may have several, as a server may describe a tool
// differently to different clients.
using Definitions = std::set<std::pair<std::string, std::string>>;

// A pin is keyed by the server's name and the path of its config alone, so that it still applies
// after the server's version, build or token has changed.
struct Pin {
  std::string server;
  std::string config;  // empty if the entry is not from a file
  std::string stem;    // its files' path without extension; empty if there is no home
  std::optional<Definitions> accepted;  // nothing until its tools have been seen
  std::string problem;                  // why every tool is withheld, if that is so

  std::string file() const { return stem + ".json"; }
  // Holds the definitions that were last withheld from a client. A process that is started only for
  // the review may not list the same ones.
  std::string withheld_file() const { return stem + ".withheld.json"; }
  std::string text_with(const Definitions& definitions) const;
  // The command that reviews it, for a shell.
  std::string review_command() const;
};

// Returns the same text for two definitions that differ only in escapes, or in the order of members
// or of `required`.
std::string canonical(json::View definition);

Result<Definitions> parse_definitions(std::string_view text);

// These two read the disk and block. The first gives nothing if there is no such file.
Result<std::optional<Definitions>> read_definitions(const std::string& path);
// Gives each pinned server its pin, and adds their files to the config's.
void read_pins(Config& config, const std::vector<Source>& sources, const ProcessContext& context);

}  // namespace mcpkeep::config
