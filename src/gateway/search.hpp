// Ranks tools for a few words of a model's: BM25 over their names, descriptions and parameters.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "mcp/tool.hpp"

namespace mcpkeep::gateway {

struct Candidate {
  std::string_view server;
  const mcp::Tool* tool;
};

// The best first, and none that shares no word or everyday synonym with the query. Time is linear
// in the candidates.
std::vector<Candidate> search(const std::vector<Candidate>& candidates, std::string_view query,
                              std::size_t most);

}  // namespace mcpkeep::gateway
