// mcpkeep doctor: what every client's config holds, and which of its servers run now.
#include "adopt/backups.hpp"
#include "base/fd.hpp"
#include "base/folders.hpp"
#include "command.hpp"
#include "config_options.hpp"
#include "doctor/output.hpp"
#include "doctor/report.hpp"

namespace mcpkeep::app {
namespace {

// Those that `adopt` never looks for, and those that it was once given by name.
std::vector<std::string> further_files(const config::Caller& caller) {
  std::vector<std::string> paths = adopt::Backups(caller.environment).paths();
  paths.push_back(caller.directory + "/mcp.json");
  if (const std::string own = config_folder(caller.environment); !own.empty()) {
    paths.push_back(own + "/mcp.json");
  }
  paths.emplace_back("/etc/claude-code/managed-mcp.json");
  paths.emplace_back("/etc/gemini-cli/settings.json");
  return paths;
}

class Doctor final : public Command {
 public:
  Description describe() override {
    std::vector<Option> options = {
        {"FILE", "", &files_, "Only these files. Without any: those of every client"}};
    config_.describe(options);
    options[1].help = "The same as FILE";
    options.push_back({"--json", "", &json_, "Print the report as JSON"});
    return {"doctor", "Find every client's servers: the broken, the repeated and the running",
            "  mcpkeep doctor\n  mcpkeep doctor --json ~/.cursor/mcp.json", std::move(options)};
  }

  int run(const Invocation& invocation) override {
    const config::Caller& caller = invocation.caller;
    const auto options = config_.load_options();
    if (!options) return complain_of_usage("doctor", options.error().message);
    files_.insert(files_.end(), config_.files.begin(), config_.files.end());
    if (files_.empty() && config_.dialect) {
      return complain_of_usage("doctor", "--dialect is for files that are named");
    }
    const std::vector<config::ClientFile> files =
        files_.empty() ? config::find_client_files(further_files(caller), caller, *options)
                       : config::named_client_files(files_, caller, *options);

    doctor::Report report;
    for (const config::ClientFile& file : files) report.files.push_back(doctor::examine(file));
    report.duplicates = doctor::find_duplicates(files, report.files, caller);
    report.running = doctor::find_running(report.files);
    const int error = json_ ? print_report(json::View::trusted(report.json()), caller.environment)
                            : print_report(report.text(), caller.environment);
    if (error != 0) return complain("cannot write the report: " + errno_text(error), exit_failure);
    return report.is_healthy() ? 0 : exit_failure;
  }

 private:
  std::vector<std::string> files_;
  ConfigOptions config_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> doctor_command() {
  return std::make_unique<Doctor>();
}

}  // namespace mcpkeep::app
