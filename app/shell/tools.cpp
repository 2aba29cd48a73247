#include "shell/tools.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cli/failure_report.hpp"
#include "gateway/catalog_wait.hpp"
#include "json/write.hpp"
#include "tool_schema/signature.hpp"

namespace mcpkeep::app {
namespace {

using namespace std::chrono_literals;
using gateway::Need;
using Timeout = gateway::CatalogWait::Timeout;
using Say = Output::Say;
using Servers = std::vector<gateway::Server*>;

// A listing from the cache is over before this, and shows no status.
constexpr Duration waiting_notice_delay = 300ms;

class ShellListing final : public ShellRequest {
 public:
  ShellListing(const ShellOptions& request, gateway::Gateway& gateway, Output& output)
      : request_(request),
        gateway_(gateway),
        context_(gateway.context()),
        output_(output),
        status_(context_.clock, [this] { show_status(); }) {}

  void begin() override {
    if (!request_.server) {
      unshown_ = gateway::enabled_servers(gateway_);
      if (unshown_.empty()) output_.say(Say::line, "mcpkeep: the config has no enabled server");
    } else if (const auto server = gateway_.server_named(*request_.server)) {
      unshown_ = {*server};
    } else {
      add_failure(server.error());
    }
    for (const gateway::Server* server : unshown_) {
      gateway::Binding& binding = server->binding();
      if (request_.refresh) binding.forget_catalog();
      if (binding.assign() && !binding.catalog()) binding.end_backoff();
    }
    status_.start(waiting_notice_delay);
    // One slow server does not hold back the text of the others.
    catalog_wait(request_.json ? Timeout::unlimited : Timeout::listing);
  }

  void interrupt(int) override { finish(); }

 private:
  void catalog_wait(Timeout timeout) {
    gateway::CatalogWait& catalog_wait = catalog_waits_.emplace_back(context_);
    catalog_wait.start(unshown_, Need::catalog, timeout, [this, &catalog_wait] {
      show(catalog_wait.failures());
      unshown_.empty() ? conclude() : this->catalog_wait(Timeout::unlimited);
    });
  }

  // `failures` are in the servers' order.
  void show(const std::vector<Failure>& failures) {
    auto failure = failures.begin();
    Servers late;
    for (gateway::Server* server : unshown_) {
      if (failure != failures.end() && failure->server == server->name()) {
        add_failure(*failure++);
      } else if (server->binding().assign() && server->binding().catalog()) {
        add_server(*server);
      } else {
        late.push_back(server);
      }
    }
    unshown_ = std::move(late);
  }

  void add_failure(const Failure& failure) {
    objects_.push_back(tell_failure(output_, failure));
    if (code_ == 0) code_ = exit_code_for(failure);
  }

  void add_server(gateway::Server& server) {
    if (request_.tool) return add_tool(server, *request_.tool);
    if (request_.json) {
      json::Writer out;
      out.begin_object().key("server").string(server.name()).key("tools").begin_array();
      for (const auto& listed : server.tools()) out.value(listed.item->definition.view());
      objects_.push_back(out.end_array().end_object().take());
    } else {
      const Style& style = request_.style;
      std::string text =
          fmt::format("{}{} ({})\n", std::exchange(any_shown_, true) ? "\n" : "",
                      style.painted(Style::Ink::green, printable_line(server.name())),
                      counted(server.tools().size(), "tool"));
      for (const auto& listed : server.tools()) text += summary_of(*listed.item, style);
      output_.say(Say::text, text);
    }
    const mcp::ToolList& list = server.binding().catalog()->list;
    const std::string prefix = fmt::format("mcpkeep: warning: server {}: ", quote(server.name()));
    for (const std::string& note : list.notes) output_.say(Say::line, prefix + note);
    if (const std::size_t count = server.binding().visible_catalog().withheld().size()) {
      output_.say(Say::line,
                  fmt::format("{}its pin withholds {}: see `{}`", prefix, counted(count, "tool"),
                              server.config().pin->review_command()));
    }
    if (!list.cut_short.empty())
      output_.say(Say::line, prefix + "the list is cut short: " + list.cut_short);
  }

  void add_tool(gateway::Server& server, const std::string& name) {
    const gateway::VisibleTool* const listed = server.find(name, gateway::Spelling::own);
    if (listed == nullptr) return add_failure(server.unknown_tool(name, gateway::Spelling::own));
    if (request_.json) return objects_.push_back(listed->item->definition.text());
    output_.say(Say::text, details_of(*listed->item, request_.style));
  }

  void conclude() {
    status_.stop();
    if (request_.json) {
      json::Writer out;
      if (!request_.server) out.begin_array();
      for (const std::string& object : objects_) out.value(json::View::trusted(object));
      if (!request_.server) out.end_array();
      output_.say(Say::json, out.take());
    }
    if (!output_.ends_servers()) return last_lists_.soon();
    // A server whose cached list was old has been started to renew it. If it were stopped now,
    // every later listing would start it again in vain.
    Servers renewing = gateway::enabled_servers(gateway_);
    std::erase_if(renewing, [](const gateway::Server* server) { return !is_starting(*server); });
    catalog_waits_.emplace_back(context_).start(renewing, Need::process, Timeout::listing,
                                                [this] { complete_catalogs(); });
  }

  // Prompts and resources are listed a moment after the tools. With them in the cache, MCP clients
  // need to start nothing either.
  void complete_catalogs() {
    Servers running = gateway::enabled_servers(gateway_);
    std::erase_if(running, [](const gateway::Server* server) {
      return !server->binding().assign() || !server->binding().is_ready();
    });
    last_lists_.start(gateway::refresh_wait);
    catalog_waits_.emplace_back(context_).start(running, Need::all_lists, Timeout::listing,
                                                [this] { last_lists_.soon(); });
  }

  void finish() {
    catalog_waits_.clear();
    status_.stop();
    last_lists_.stop();
    output_.finish(code_);
  }

  void show_status() {
    std::string names;
    for (const gateway::Server* server : unshown_) {
      if (is_starting(*server)) names.append(names.empty() ? "" : ", ").append(server->name());
    }
    if (!names.empty()) output_.say(Say::status, "Starting " + names);
    status_.start(waiting_notice_delay);
  }

  static bool is_starting(const gateway::Server& server) {
    return server.binding().assign() && server.binding().is_starting();
  }

  const ShellOptions& request_;
  gateway::Gateway& gateway_;
  const Context& context_;
  Output& output_;
  std::deque<gateway::CatalogWait> catalog_waits_;
  Servers unshown_;
  std::vector<std::string> objects_;  // for --json
  bool any_shown_ = false;
  int code_ = 0;
  Timer status_;
  Timer last_lists_{context_.clock, [this] { finish(); }};
};

}  // namespace

std::unique_ptr<ShellRequest> tools_request(const ShellOptions& options, gateway::Gateway& gateway,
                                            Output& output) {
  return std::make_unique<ShellListing>(options, gateway, output);
}

}  // namespace mcpkeep::app
