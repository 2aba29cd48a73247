// What the processes of one launch have been seen to do. It decides which clients may share one,
// and is kept in the cache beside the catalogs.
#pragma once

#include <string>
#include <vector>

#include "mcp/capabilities.hpp"
#include "mcp/catalog.hpp"

namespace mcpkeep::pool {

struct ObservedBehavior {
  // Digests of what a legacy process listed when it was told of these capabilities.
  struct Lists {
    mcp::Abilities abilities;
    std::string tools;   // the greeting counts too
    std::string others;  // empty if it has not been asked for its prompts and resources

    bool operator==(const Lists&) const = default;
  };

  bool asks_questions = false;  // sampling or elicitation
  bool asks_roots = false;
  bool last_start_failed = false;
  std::vector<Lists> lists;  // each set of capabilities once

  bool has_asked() const { return asks_questions || asks_roots; }
  // Null if no process has been told of exactly those.
  const Lists* lists_for(const mcp::Abilities& abilities) const;
  // Whether both have been listed, and no difference has been seen.
  bool lists_are_same(const mcp::Abilities& a, const mcp::Abilities& b) const;
  // The union of `abilities` and all capabilities that were listed the same. If that union has been
  // listed something else, `abilities` alone.
  mcp::Abilities widest_for(const mcp::Abilities& abilities) const;

  void record(const mcp::Abilities& abilities, const mcp::Catalog& catalog);
  // Adds what an earlier run has seen, but for how its last start ended.
  void add(const ObservedBehavior& earlier);

  bool operator==(const ObservedBehavior&) const = default;
};

}  // namespace mcpkeep::pool
