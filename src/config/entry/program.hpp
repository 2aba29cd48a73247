// The program and arguments of an entry, from any of the ways in which people write them.
#pragma once

#include <string>
#include <vector>

#include "config/entry/entry.hpp"

namespace mcpkeep::config {

// Sets the launch's command and args. Its directory and environment must be set: whether
// "command" is one path or a whole line depends on what they lead to.
void read_program(Entry& entry, Launch& launch);

// The words of a "command" that is a string, with their variables still in them, so that a value
// with spaces stays one word.
std::vector<std::string> words_of_command(Entry& entry, const Launch& launch);

}  // namespace mcpkeep::config
