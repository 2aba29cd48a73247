#include "task/performance.hpp"

#include "base/text.hpp"
#include "shell/failure_report.hpp"
#include "shell/session.hpp"
#include "task/remote_task.hpp"

namespace mcpkeep::app {
namespace {

class Performance final : Audience, Pinned {
 public:
  Performance(TaskPlan& plan, const Invocation& invocation)
      : plan_(plan),
        session_(invocation, plan.config, {.verbose = plan.assignment.verbose}),
        console_(session_.console()) {
    const std::optional<std::string>& server = plan_.assignment.server;
    for (const std::string& warning :
         server ? warnings_about(plan_.config, *server) : plan_.config.warnings) {
      console_.tell("mcpkeep: warning: " + warning);
    }
  }

  int run(Result<daemon::Line, daemon::NoLine> line) {
    if (line) {
      note(fmt::format("through the daemon (process {})", line->pid()));
      task_ = remote_task(session_.host().loop(), std::move(*line), plan_.assignment, *this,
                          [this] { begin_here(); });
      task_->begin();
    } else {
      if (!line.error().is_gone) note("without the daemon: " + line.error().reason);
      begin_here();
    }
    return session_.run([this](int signal) { task_->interrupt(signal); });
  }

 private:
  void note(const std::string& text) {
    if (plan_.assignment.verbose) console_.mention("mcpkeep: " + text);
  }

  void begin_here() {
    adjust(plan_.config, plan_.assignment);
    gateway_.emplace(session_.context(), session_.host().pool(), std::move(plan_.config.servers));
    task_ = task_for(plan_.assignment, *gateway_, *this);
    task_->begin();
  }

  void say(Say what, std::string_view text) override {
    switch (what) {
      case Say::text: return console_.print(std::string(text));
      case Say::json: return console_.print_json(json::View::trusted(text));
      case Say::result: return show(json::View::trusted(text));
      case Say::line: return console_.tell(text);
      case Say::mention: return console_.mention(text);
      case Say::status: console_.show_status(text); return;
      case Say::progress:
        if (!console_.show_status(text)) console_.mention(text);
        return;
    }
  }

  void show(json::View result) {
    const Assignment& asked = plan_.assignment;
    ResultParts parts = asked.json && !plan_.folder ? ResultParts() : parts_of(result);
    asked.json ? console_.print_json(result) : console_.print_foreign(std::move(parts.text));
    if (result["isError"].is_true()) {
      console_.tell(fmt::format("mcpkeep: {} reported an error", quote(asked.tool.value_or(""))));
      has_failed_ = true;
    }
    for (const BinaryBlock& block : parts.binaries) {
      if (!plan_.folder) {
        console_.tell(fmt::format("mcpkeep: not shown ({}); --save DIR writes it", block.label));
      } else if (const auto path = plan_.folder->save(block)) {
        console_.tell(fmt::format("mcpkeep: saved {} ({})", *path, block.label));
      } else {
        console_.tell(
            fmt::format("mcpkeep: not saved ({}): {}", block.label, path.error().message));
        has_failed_ = true;
      }
    }
  }

  // From the loop, as the server's client may still be in the middle of telling us.
  void finish(int code) override {
    session_.host().loop().post(
        [this, code] { session_.finish(code == 0 && has_failed_ ? exit_failure : code); });
  }

  bool ends_servers() const override { return true; }

  TaskPlan& plan_;
  Session session_;
  Console& console_;
  bool has_failed_ = false;
  std::optional<gateway::Gateway> gateway_;
  std::unique_ptr<Task> task_;
};

}  // namespace

Option no_daemon_option(bool& no_daemon) {
  return {"--no-daemon", "", &no_daemon, "Run the servers here, even if the daemon is running"};
}

std::optional<config::LoadError> read_config(
    TaskPlan& plan, Result<std::vector<config::Source>, config::LoadError> sources) {
  if (!sources) return sources.error();
  config::Recipe& recipe = plan.recipe;
  recipe.sources = std::move(*sources);
  auto config = config::load(recipe.sources, recipe.caller, recipe.options);
  if (!config) return config.error();
  plan.config = std::move(*config);
  return std::nullopt;
}

int perform(TaskPlan plan, const Invocation& invocation) {
  plan.assignment.style = style_of_stdout(invocation.caller.environment);
  // Before the session, which takes over the signals: this may wait.
  Result<daemon::Line, daemon::NoLine> line =
      plan.no_daemon ? daemon::NoLine{true, {}} : offer_to_daemon(plan.assignment, plan.recipe);
  return Performance(plan, invocation).run(std::move(line));
}

}  // namespace mcpkeep::app
