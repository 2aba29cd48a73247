#include "shell/request.hpp"

#include "cli/failure_report.hpp"
#include "shell/call.hpp"
#include "shell/tools.hpp"

namespace mcpkeep::app {

std::unique_ptr<ShellRequest> make_shell_request(ShellOptions& options, gateway::Gateway& gateway,
                                                 Output& output) {
  return options.kind == ShellOptions::Kind::call ? call_request(options, gateway, output)
                                                  : tools_request(options, gateway, output);
}

void adjust(config::Config& config, const ShellOptions& options) {
  if (!options.timeout) return;
  for (config::Server& server : config.servers) server.timeout = options.timeout;
}

std::string tell_failure(Output& output, Failure failure) {
  auto [line, object] = report_of(std::move(failure));
  output.say(Output::Say::line, line);
  return object;
}

}  // namespace mcpkeep::app
