// mcpkeep adopt: puts `mcpkeep stdio` in front of the servers in the clients' own files, and takes
// it out again.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <span>

#include "adopt/diff.hpp"
#include "adopt/replace.hpp"
#include "adopt/surroundings.hpp"
#include "base/text.hpp"
#include "command.hpp"
#include "options/config.hpp"

namespace mcpkeep::app::adopt {
namespace {

// "3 servers in 2 files"
std::string extent_of(const std::vector<Plan>& plans, Plan::Outcome outcome) {
  std::size_t servers = 0;
  for (const Plan& plan : plans) servers += plan.outcome == outcome ? plan.changes.size() : 0;
  return fmt::format("{} in {}", counted(servers, "server"),
                     counted(std::ranges::count(plans, outcome, &Plan::outcome), "file"));
}

bool any_plan_is(const std::vector<Plan>& plans, Plan::Outcome outcome) {
  return std::ranges::count(plans, outcome, &Plan::outcome) > 0;
}

class Adopt final : public Command {
 public:
  Description describe() override {
    std::vector<Option> options;
    named_.describe(options, "those of every client, unless Git tracks them");
    options.insert(options.end(),
                   {{"--undo", "", &undo_, "Put the entries back, and keep any later edits"},
                    {"-y,--yes", "", &yes_, "Do not ask"},
                    {"--dry-run", "", &dry_run_, "Show the diff, and change nothing"},
                    {"--json", "", &json_, "Print the report as JSON; needs --yes or --dry-run"}});
    return {"adopt", "Have your editors and agents start their servers through mcpkeep",
            "  mcpkeep adopt\n  mcpkeep adopt --yes .mcp.json\n  mcpkeep adopt --undo",
            std::move(options)};
  }

  int run(const Invocation& invocation) override {
    const auto options = named_.load_options();
    if (!options) return complain_of_usage("adopt", options.error().message);
    if (json_ && !yes_ && !dry_run_)
      return complain_of_usage("adopt", "--json needs --yes or --dry-run");
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    config::Caller caller = invocation.caller;
    // Claude Code's limits in this shell are not to be written into its file.
    caller.environment.erase("MCP_TIMEOUT");
    caller.environment.erase("MCP_TOOL_TIMEOUT");
    const auto program = undo_ ? Result<std::string>(std::string()) : own_program(caller);
    if (!program) return complain(program.error().message, exit_failure);
    Backups backups(caller.environment);
    return carry_out({caller, *options, backups, !named_.files().empty(), *program}, backups);
  }

 private:
  int carry_out(const Terms& terms, Backups& backups) const {
    for (const std::string& problem : backups.problems()) remark(problem);
    std::vector<Plan> plans = make_plans(terms);
    if (!json_) {
      const Style style = style_of_stdout(terms.caller.environment);
      std::string diff;
      for (const Plan& plan : plans) diff += diff_of(plan, style);
      if (const int code = print(diff)) return code;
    }
    tell_failures(plans);
    const bool has_work = any_plan_is(plans, Plan::Outcome::pending);
    if (has_work && !dry_run_ && !yes_) {
      const auto answer =
          ask_yes_or_no(STDERR_FILENO, fmt::format("{} {}?", undo_ ? "Restore" : "Adopt",
                                                   extent_of(plans, Plan::Outcome::pending)));
      if (!answer) return complain("nothing was changed; answer y, or pass --yes", exit_failure);
      if (!*answer) return complain("nothing was changed", exit_failure);
    }
    if (!dry_run_ && (has_work || std::ranges::any_of(plans, &Plan::spends_backup))) {
      if (const auto error = backups.lock()) return complain(error->message, exit_failure);
      for (Plan& plan : plans) commit(plan, terms);
    }
    if (const int code = json_ ? print_json(json_of(plans)) : print(conclusion(plans))) return code;
    return any_plan_is(plans, Plan::Outcome::failed) ? exit_failure : 0;
  }

  static void tell_failures(std::span<const Plan> plans) {
    for (const Plan& plan : plans) {
      if (plan.outcome != Plan::Outcome::failed) continue;
      const std::string backup =
          plan.backup_file.empty() ? "" : "\nIts backup is " + plan.backup_file;
      remark(remark_on(plan) + backup);
    }
  }

  Plan plan_for(const config::ClientFile& file, const Terms& terms) const {
    return undo_ ? plan_undoing(file, terms) : plan_adoption(file, terms);
  }

  std::vector<Plan> make_plans(const Terms& terms) const {
    std::vector<Plan> plans;
    for (const config::ClientFile& file :
         terms.is_named
             ? config::named_client_files(named_.files(), terms.caller, terms.options)
             : config::find_client_files(terms.backups.paths(), terms.caller, terms.options)) {
      plans.push_back(plan_for(file, terms));
    }
    if (!undo_ || terms.is_named) return plans;
    std::set<const Backup*> used;
    for (const Plan& plan : plans) used.insert(terms.backups.of(plan.path));
    for (const Backup& backup : terms.backups.all()) {
      if (used.contains(&backup)) continue;
      plans.push_back({.path = backup.path,
                       .outcome = Plan::Outcome::left,
                       .reason = "it is gone or has no servers; its backup stays in " + backup.file,
                       .backup_file = backup.file});
    }
    return plans;
  }

  void commit(Plan& plan, const Terms& terms) const {
    if (plan.outcome == Plan::Outcome::unchanged && plan.spends_backup)
      terms.backups.remove(plan.path);
    if (plan.outcome != Plan::Outcome::pending) return;
    // A running client may have saved other things in the file while the user read the diff.
    Plan fresh = plan_for(
        {plan.path, config::read_inventory(plan.path, terms.caller, terms.options)}, terms);
    std::optional<Error> error = Error{"its servers changed after the diff was made; try again"};
    if (fresh.outcome == Plan::Outcome::pending && has_same_changes(plan, fresh)) {
      plan = std::move(fresh);
      error = write(plan, terms.backups);
    }
    plan.outcome = error ? Plan::Outcome::failed : Plan::Outcome::written;
    if (!error) return;
    plan.reason = error->message;
    tell_failures({&plan, 1});
  }

  std::optional<Error> write(Plan& plan, const Backups& backups) const {
    if (!undo_) {
      auto file = backups.save(plan.path, plan.original, plan.old_bytes, plan.new_bytes);
      if (!file) return file.error();
      plan.backup_file = std::move(*file);
    }
    auto error = replace_file(config::real_path(plan.path), plan.old_bytes, plan.new_bytes);
    if (!error && plan.spends_backup) backups.remove(plan.path);
    return error;
  }

  std::string conclusion(const std::vector<Plan>& plans) const {
    if (any_plan_is(plans, Plan::Outcome::pending)) {
      return fmt::format("Would {} {}.\n", undo_ ? "restore" : "adopt",
                         extent_of(plans, Plan::Outcome::pending));
    }
    if (!any_plan_is(plans, Plan::Outcome::written)) {
      if (any_plan_is(plans, Plan::Outcome::failed)) return "Nothing was changed.\n";
      return undo_ ? "Nothing to undo.\n" : "Nothing to adopt.\n";
    }
    return fmt::format("{} {}. It takes effect when each client restarts.{}\n",
                       undo_ ? "Restored" : "Adopted", extent_of(plans, Plan::Outcome::written),
                       undo_ ? "" : " `mcpkeep adopt --undo` takes it back.");
  }

  ClientFileOptions named_;
  bool undo_ = false;
  bool yes_ = false;
  bool dry_run_ = false;
  bool json_ = false;
};

}  // namespace
}  // namespace mcpkeep::app::adopt

namespace mcpkeep::app {

std::unique_ptr<Command> adopt_command() {
  return std::make_unique<adopt::Adopt>();
}

}  // namespace mcpkeep::app
