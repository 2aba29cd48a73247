// The headers in which a modern request over HTTP repeats parts of its body.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.hpp"
#include "json/view.hpp"

namespace mcpkeep::mcp {

// An argument that a tool's schema marks with `x-mcp-header`.
struct Mirror {
  std::string header;             // in full
  std::vector<std::string> path;  // of members, from the arguments down

  bool operator==(const Mirror&) const = default;
};

// The error says which rule the schema breaks, so that the tool must be withheld.
Result<std::vector<Mirror>> mirrors_of(json::View input_schema);

// A string, number or boolean as a header's value: in Base64, if it could not stand there as it is.
std::string mirrored_value(json::View value);

// Names and values, for the arguments that are there.
std::vector<std::pair<std::string, std::string>> mirrored_arguments(
    const std::vector<Mirror>& mirrors, json::View arguments);

}  // namespace mcpkeep::mcp
