// A proposal for people and as JSON. Both name variables, and never show a value.
#pragma once

#include <string>

#include "cli/console.hpp"
#include "commands/adopt/proposal.hpp"
#include "json/write.hpp"

namespace mcpkeep::app::adopt {

// Printable: what is to be shared, what is not and why, and the variables that would be dropped.
std::string text_of(const Proposal& proposal, const Style& style);

// Printable: the entries that were pending in `before` and have been left since.
std::string text_of_refusals(const Proposal& before, const Proposal& after);

// "2 servers": those with an entry that is not left.
std::string extent_of(const Proposal& proposal);

void write_proposal(json::Writer& out, const Proposal& proposal);

}  // namespace mcpkeep::app::adopt
