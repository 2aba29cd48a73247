#include "cli/failure_report.hpp"

#include "base/text.hpp"
#include "cli/print.hpp"
#include "wire/failure_json.hpp"

namespace mcpkeep::app {

FailureReport report_of(Failure failure) {
  // The command ends here, and the next one does not wait for a back-off.
  failure.retry_after.reset();
  failure.next.clear();
  const bool is_call = failure.stage == Stage::call;
  const std::string text = is_call ? describe(failure) : describe_cause(failure);
  json::Writer out;
  wire::write_failure(out.begin_object(), failure, text);
  return {"mcpkeep: " + text, out.end_object().take()};
}

int exit_code_for(const Failure& failure) {
  const bool is_usage =
      failure.kind == FailureKind::unknown_tool || failure.kind == FailureKind::invalid_request;
  return is_usage ? exit_usage : exit_failure;
}

std::string server_suggestion(const config::Config& config, std::string_view name) {
  std::vector<std::string_view> known;
  known.reserve(config.servers.size());
  for (const config::Server& server : config.servers) known.push_back(server.name);
  const auto near = closest(name, known);
  return near ? " Did you mean " + quote(*near) + "?" : "";
}

std::vector<std::string> warnings_about(const config::Config& config, const std::string& server) {
  constexpr std::string_view any_server = ": server \"";
  const std::string this_server = ": server " + quote(server);
  std::vector<std::string> warnings;
  for (const std::string& warning : config.warnings) {
    const std::size_t named = warning.find(any_server);
    if (named == std::string::npos || named == warning.find(this_server)) {
      warnings.push_back(warning);
    }
  }
  return warnings;
}

}  // namespace mcpkeep::app
