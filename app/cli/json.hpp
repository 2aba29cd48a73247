// What the reports of `--json` have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "json/write.hpp"

namespace mcpkeep::app {

// The same JSON, with an escape for each character that could control a terminal.
std::string printable_json(std::string_view text);

// One line, but indented and printable for a terminal. It ends in a line feed.
std::string shown_json(json::View value, bool for_terminal);

void write_strings(json::Writer& out, const std::vector<std::string>& strings);
// Writes null for an empty text.
void write_string_or_null(json::Writer& out, std::string_view text);

}  // namespace mcpkeep::app
