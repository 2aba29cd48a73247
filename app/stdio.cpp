// mcpkeep stdio: MCP on stdin and stdout.
#include <csignal>

#include "base/text.hpp"
#include "command.hpp"
#include "config_options.hpp"
#include "front/mcp_stdio.hpp"
#include "host/host.hpp"
#include "io/signals.hpp"
#include "io/standard_streams.hpp"
#include "json/scan.hpp"
#include "json/write.hpp"
#include "serving.hpp"
#include "stderr_log.hpp"

namespace mcpkeep::app {
namespace {

// From the first message to the end of the last server.
class Conversation : Pinned {
 public:
  Conversation(host::Host& host, gateway::Gateway& gateway, front::Endpoint endpoint)
      : host_(host),
        gateway_(gateway),
        stdio_(host.loop(), gateway, endpoint, io::StandardStreams::input(),
               io::StandardStreams::output(), [this] { close(); }),
        signals_(host.loop(), [this](int) { on_signal(); }),
        last_call_(host.context().clock, [this] { host_.loop().stop(); }),
        flushing_(host.context().clock, [this] { stop_when_flushed(); }) {}

 private:
  void on_signal() {
    signalled_ = true;
    closing_ ? host_.loop().stop() : close();
  }

  void close() {
    if (std::exchange(closing_, true)) return;
    last_call_.start(longest_shutdown(gateway_));
    stdio_.wind_down();
    host_.close([this] { stop_when_flushed(); });
  }

  void stop_when_flushed() {
    // Like any filter, it waits for a slow reader. The servers have ended by now.
    if (!signalled_) last_call_.stop();
    stdio_.is_flushed() ? host_.loop().stop() : flushing_.start(Duration(20));
  }

  host::Host& host_;
  gateway::Gateway& gateway_;
  io::StandardStreams streams_;
  front::McpStdio stdio_;
  io::StopSignals signals_;
  bool closing_ = false;
  bool signalled_ = false;
  Timer last_call_;
  Timer flushing_;
};

// The settings are read as a config's keys would be, but the command is taken as it stands: the
// client that started us has already expanded it.
Result<config::Config> config_for_command(const std::vector<std::string>& command,
                                          const std::optional<std::string>& name,
                                          const std::vector<std::string>& settings,
                                          const config::Caller& caller) {
  config::Server literal = config::server_for_command(command, caller);
  json::Writer out;
  out.begin_object()
      .key("mcpServers")
      .begin_object()
      .key(name.value_or(literal.name))
      .begin_object();
  out.key("command").string("-");
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    const std::string key = setting.substr(0, equals);
    if (equals == std::string::npos || key == "command" || key == "args") {
      return Error{"--set takes KEY=VALUE, with a server's key other than command and args"};
    }
    const std::string_view value = std::string_view(setting).substr(equals + 1);
    const auto scanned = json::scan(value, 8);
    scanned ? out.key(key).value(scanned->value) : out.key(key).string(value);
  }
  const std::string text = out.end_object().end_object().end_object().take();
  auto config = config::load({{config::Source::Kind::llama_text, "--set", text}}, caller, {});
  if (!config) return Error{config.error().message};
  config::Server& server = config->servers.front();
  if (!server.problem.empty()) return Error{server.problem};
  server.launch.command = std::move(literal.launch.command);
  server.launch.args = std::move(literal.launch.args);
  config->sources.clear();
  return std::move(*config);
}

class Stdio final : public Command {
 public:
  Description describe() override {
    std::vector<Option> options = {
        {"SERVER", "", &server_, "Only this server, under its own names. Without it: all, as one"}};
    config_.describe(options);
    options[1].help =
        "The servers. Given several times, later files win. Without it: "
        "$XDG_CONFIG_HOME/mcpkeep/mcp.json, never a project's file";
    options.insert(
        options.end(),
        {{"--broker", "", &broker_, "Offer only the broker, one tool that reaches every server"},
         {"--name", "NAME", &name_, "With a command: its name in errors and the log"},
         {"--set", "KEY=VALUE", &settings_,
          "With a command: a key of its entry, such as idle_timeout_ms=60000"}});
    log_.describe(options, Level::warn);
    return {"stdio", "Be an MCP server on stdin and stdout, for an editor or an agent",
            "  mcpkeep stdio --config mcp.json\n"
            "  mcpkeep stdio --config mcp.json github\n"
            "  mcpkeep stdio --name files -- npx -y @modelcontextprotocol/server-filesystem .",
            std::move(options), true};
  }

  int run(const Invocation& invocation) override {
    const auto style = log_.style(Level::warn);
    if (!style) return complain(style.error().message, exit_usage);
    const auto load_options = config_.load_options();
    if (!load_options) return complain(load_options.error().message, exit_usage);
    if (const auto misuse = check_usage(invocation)) return complain(*misuse, exit_usage);
    const auto& command = invocation.after_dashes;
    auto config = command ? config_for_command(*command, name_, settings_, invocation.caller)
                          : load(invocation.caller, *load_options);
    if (!config) return complain(config.error().message, command ? exit_usage : exit_failure);
    if (command) server_ = config->servers.front().name;

    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    const StderrLog sink(*style);
    report(*config, sink.log());
    host::Host host(host_options(config->limits, sink.log(), invocation));
    gateway::Gateway gateway(host.context(), host.pool(), std::move(config->servers));
    front::Endpoint endpoint{nullptr, broker_};
    if (server_) {
      const auto server = gateway.server_named(*server_);
      if (!server) return complain(mcpkeep::describe(server.error()), exit_failure);
      if ((*server)->config().disabled)
        return complain(mcpkeep::describe((*server)->unusable()), exit_failure);
      endpoint.server = *server;
    }
    const Conversation conversation(host, gateway, endpoint);
    host.loop().run();
    return 0;
  }

 private:
  std::optional<std::string_view> check_usage(const Invocation& invocation) const {
    const auto& command = invocation.after_dashes;
    if (command && command->empty()) return "a command must follow --";
    if (command && (server_ || !config_.files.empty()))
      return "give either a command after --, or a config and its SERVER";
    if (!command && (name_ || !settings_.empty()))
      return "--name and --set are for a command after --";
    if (broker_ && (command || server_)) return "--broker is for all the servers of a config";
    return std::nullopt;
  }

  // An editor starts us inside whatever repository was just cloned, so its files are not looked
  // for.
  Result<config::Config> load(const config::Caller& caller,
                              const config::LoadOptions& options) const {
    std::vector<config::Source> first;
    if (config_.files.empty()) {
      auto own = config::find_user_default(caller);
      if (!own) return Error{own.error().message};
      first.push_back(std::move(*own));
    }
    auto config = config_.load(caller, options, std::move(first));
    if (!config) return Error{config.error().message};
    return std::move(*config);
  }

  ConfigOptions config_;
  LogOptions log_;
  std::optional<std::string> server_;
  std::optional<std::string> name_;
  std::vector<std::string> settings_;
  bool broker_ = false;
};

}  // namespace

std::unique_ptr<Command> stdio_command() {
  return std::make_unique<Stdio>();
}

}  // namespace mcpkeep::app
