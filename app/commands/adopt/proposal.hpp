// Which entries `adopt --share` is to give one process, and why it leaves the others. It reads the
// disk and starts nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client_files/obstacles.hpp"
#include "commands/adopt/comparison.hpp"
#include "commands/adopt/plan.hpp"

namespace mcpkeep::app::adopt {

struct ShareOptions {
  std::vector<std::string> variables;        // --env
  std::vector<std::string> across_projects;  // the names of entries
};

struct Member {
  enum class State {
    pending,  // it is to be switched, if the check agrees
    shared,   // it has the group's `share` already, or has passed the check
    left,
  };

  doctor::EntryInFile entry;
  State state = State::pending;
  std::string reason;  // why it is left
  // These are not set for a member that is left from the start.
  std::optional<config::Server> today;
  std::optional<config::Server> shared;
  std::optional<Comparison> comparison;  // for one that is pending

  // The inherited variables that it would no longer get, without the incidental ones.
  std::vector<std::string> dropped_variables() const;
};

// Entries that run the same server.
struct Group {
  Sharing sharing;
  bool is_said_independent = false;  // the user says that it does not depend on its folder
  std::string tie;                   // why projects do not share it after all, or empty
  std::vector<Member> members;
};

class Proposal {
 public:
  // `plans` are those of plain adoption, one for each of the files, which must outlive this. The
  // error is one of usage.
  static Result<Proposal> of(const std::vector<config::ClientFile>& files,
                             const std::vector<Plan>& plans, const PlanInputs& inputs,
                             const ShareOptions& options);

  const std::vector<Group>& groups() const { return groups_; }
  Sharings sharings() const;

  // One for each pending member.
  std::vector<Comparison> comparisons() const;
  // Takes the results of the comparisons, after which no member is pending.
  void conclude(const std::vector<std::string>& reasons);

 private:
  std::vector<Group> groups_;
};

}  // namespace mcpkeep::app::adopt
