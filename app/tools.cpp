// mcpkeep tools: what the servers offer.
#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "command.hpp"
#include "config_options.hpp"
#include "gateway/survey.hpp"
#include "json/write.hpp"
#include "shell/failure_report.hpp"
#include "shell/session.hpp"
#include "tools/signature.hpp"

namespace mcpkeep::app {
namespace {

using namespace std::chrono_literals;
using Need = pool::Entry::Need;
using Patience = gateway::Survey::Patience;
using Servers = std::vector<gateway::Server*>;

// A listing from the cache is over before this, and shows no status.
constexpr Duration waiting_notice_delay = 300ms;

struct ToolsRequest {
  std::optional<std::string> server;
  std::optional<std::string> tool;
  bool refresh = false;
  bool json = false;
  bool verbose = false;
};

class Listing : Pinned {
 public:
  Listing(const ToolsRequest& request, const Invocation& invocation, config::Config config)
      : request_(request),
        session_(invocation, config, {.verbose = request.verbose}),
        console_(session_.console()),
        gateway_(session_.context(), session_.host().pool(), std::move(config.servers)),
        status_(session_.context().clock, [this] { show_status(); }) {
    for (const std::string& warning :
         request.server ? warnings_about(config, *request.server) : config.warnings) {
      console_.tell("mcpkeep: warning: " + warning);
    }
  }

  int run() {
    begin();
    return session_.run([this](int) {
      surveys_.clear();
      finish();
    });
  }

 private:
  void begin() {
    if (!request_.server) {
      unshown_ = gateway::enabled_servers(gateway_);
      if (unshown_.empty()) console_.tell("mcpkeep: the config has no enabled server");
    } else if (const auto server = gateway_.server_named(*request_.server)) {
      unshown_ = {*server};
    } else {
      add_failure(server.error());
    }
    for (const gateway::Server* server : unshown_) {
      if (request_.refresh && server->entry() != nullptr) server->entry()->forget();
    }
    status_.start(waiting_notice_delay);
    // One slow server does not hold back the text of the others.
    survey(request_.json ? Patience::unlimited : Patience::listing);
  }

  void survey(Patience patience) {
    gateway::Survey& survey = surveys_.emplace_back(session_.context());
    survey.start(unshown_, Need::catalog, patience, [this, &survey] {
      show(survey.failures());
      unshown_.empty() ? conclude() : this->survey(Patience::unlimited);
    });
  }

  // `failures` are in the servers' order.
  void show(const std::vector<Failure>& failures) {
    auto failure = failures.begin();
    Servers late;
    for (gateway::Server* server : unshown_) {
      if (failure != failures.end() && failure->server == server->name()) {
        add_failure(*failure++);
      } else if (server->entry()->catalog()) {
        add_server(*server);
      } else {
        late.push_back(server);
      }
    }
    unshown_ = std::move(late);
  }

  void add_failure(const Failure& failure) {
    objects_.push_back(tell_failure(console_, failure));
    if (code_ == 0) code_ = exit_code_for(failure);
  }

  void add_server(gateway::Server& server) {
    if (request_.tool) return add_tool(server, *request_.tool);
    if (request_.json) {
      json::Writer out;
      out.begin_object().key("server").string(server.name()).key("tools").begin_array();
      for (const auto& offered : server.tools()) out.value(offered.tool->definition.view());
      objects_.push_back(out.end_array().end_object().take());
    } else {
      const Style& style = console_.style();
      std::string text =
          fmt::format("{}{} ({})\n", std::exchange(any_shown_, true) ? "\n" : "",
                      style.painted(Style::Ink::green, printable_line(server.name())),
                      counted(server.tools().size(), "tool"));
      for (const auto& offered : server.tools()) text += summary_of(*offered.tool, style);
      console_.print(std::move(text));
    }
    const mcp::ToolList& list = server.entry()->catalog()->list;
    const std::string prefix = fmt::format("mcpkeep: warning: server {}: ", quote(server.name()));
    for (const std::string& note : list.notes) console_.tell(prefix + note);
    if (const std::size_t count = server.link().offer().withheld().size()) {
      console_.tell(fmt::format("{}its pin withholds {}: see `{}`", prefix, counted(count, "tool"),
                                server.config().pin->review_command()));
    }
    if (!list.cut_short.empty()) console_.tell(prefix + "the list is cut short: " + list.cut_short);
  }

  void add_tool(gateway::Server& server, const std::string& name) {
    const gateway::Offered* const offered = server.find(name, gateway::Spelling::own);
    if (offered == nullptr) return add_failure(server.unknown_tool(name, gateway::Spelling::own));
    if (request_.json) return objects_.push_back(offered->tool->definition.text());
    console_.print(details_of(*offered->tool, console_.style()));
  }

  void conclude() {
    status_.stop();
    if (request_.json) {
      json::Writer out;
      if (!request_.server) out.begin_array();
      for (const std::string& object : objects_) out.value(json::View::trusted(object));
      if (!request_.server) out.end_array();
      console_.print_json(json::View::trusted(out.take()));
    }
    // A server whose cached list was old has been started to renew it. Cut off now, it would be
    // started in vain by every later listing.
    Servers renewing = gateway::enabled_servers(gateway_);
    std::erase_if(renewing, [](const gateway::Server* server) { return !is_starting(*server); });
    surveys_.emplace_back(session_.context())
        .start(renewing, Need::process, Patience::listing, [this] { complete_catalogs(); });
  }

  // Prompts and resources follow the tools by a moment. With them, MCP clients too need start
  // nothing.
  void complete_catalogs() {
    Servers running = gateway::enabled_servers(gateway_);
    std::erase_if(running, [](const gateway::Server* server) {
      return server->entry() == nullptr || !server->entry()->meets(Need::process);
    });
    last_lists_.start(pool::refresh_wait);
    surveys_.emplace_back(session_.context())
        .start(running, Need::all_lists, Patience::listing, [this] { last_lists_.soon(); });
  }

  void finish() {
    surveys_.clear();
    status_.stop();
    session_.finish(code_);
  }

  void show_status() {
    std::string names;
    for (const gateway::Server* server : unshown_) {
      if (is_starting(*server)) names.append(names.empty() ? "" : ", ").append(server->name());
    }
    if (names.empty() || console_.show_status("Starting " + names))
      status_.start(waiting_notice_delay);
  }

  static bool is_starting(const gateway::Server& server) {
    return server.entry() != nullptr && server.entry()->state() == pool::Entry::State::starting;
  }

  const ToolsRequest& request_;
  Session session_;
  Console& console_;
  gateway::Gateway gateway_;
  std::deque<gateway::Survey> surveys_;
  Servers unshown_;
  std::vector<std::string> objects_;  // for --json
  bool any_shown_ = false;
  int code_ = 0;
  Timer status_;
  Timer last_lists_{session_.context().clock, [this] { finish(); }};
};

class Tools final : public Command {
 public:
  Description describe() override {
    std::vector<Option> options = {
        {"SERVER", "", &request_.server, "Only this server's tools"},
        {"TOOL", "", &request_.tool, "Only this tool, with all that it says of its parameters"},
        {"--refresh", "", &request_.refresh, "Ask the servers, instead of reading the cache"},
        {"--json", "", &request_.json, "Print the full definitions as JSON"}};
    config_.describe(options);
    options.push_back(verbose_option(request_.verbose));
    return {"tools", "List the tools of the servers",
            "  mcpkeep tools\n"
            "  mcpkeep tools files read_file\n"
            "  mcpkeep tools files --refresh --json",
            std::move(options)};
  }

  int run(const Invocation& invocation) override {
    const auto load_options = config_.load_options();
    if (!load_options) return complain(load_options.error().message, exit_usage);
    auto config = config_.load(invocation.caller, *load_options);
    if (!config) return complain(config.error().message, exit_failure);
    return Listing(request_, invocation, std::move(*config)).run();
  }

 private:
  ConfigOptions config_;
  ToolsRequest request_;
};

}  // namespace

std::unique_ptr<Command> tools_command() {
  return std::make_unique<Tools>();
}

}  // namespace mcpkeep::app
