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
using Need = pool::Entry::Need;
using Patience = gateway::Survey::Patience;
using Say = Audience::Say;
using Servers = std::vector<gateway::Server*>;

// A listing from the cache is over before this, and shows no status.
constexpr Duration waiting_notice_delay = 300ms;

class Listing final : public Job {
 public:
  Listing(const Assignment& request, gateway::Gateway& gateway, Audience& audience)
      : request_(request),
        gateway_(gateway),
        context_(gateway.context()),
        audience_(audience),
        status_(context_.clock, [this] { show_status(); }) {}

  void begin() override {
    if (!request_.server) {
      unshown_ = gateway::enabled_servers(gateway_);
      if (unshown_.empty()) audience_.say(Say::line, "mcpkeep: the config has no enabled server");
    } else if (const auto server = gateway_.server_named(*request_.server)) {
      unshown_ = {*server};
    } else {
      add_failure(server.error());
    }
    for (const gateway::Server* server : unshown_) {
      pool::Entry* const entry = server->entry();
      if (entry == nullptr) continue;
      if (request_.refresh) entry->forget();
      if (!entry->catalog()) entry->end_backoff();
    }
    status_.start(waiting_notice_delay);
    // One slow server does not hold back the text of the others.
    survey(request_.json ? Patience::unlimited : Patience::listing);
  }

  void interrupt(int) override { finish(); }

 private:
  void survey(Patience patience) {
    gateway::Survey& survey = surveys_.emplace_back(context_);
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
    objects_.push_back(tell_failure(audience_, failure));
    if (code_ == 0) code_ = exit_code_for(failure);
  }

  void add_server(gateway::Server& server) {
    if (request_.tool) return add_tool(server, *request_.tool);
    if (request_.json) {
      json::Writer out;
      out.begin_object().key("server").string(server.name()).key("tools").begin_array();
      for (const auto& offered : server.tools()) out.value(offered.item->definition.view());
      objects_.push_back(out.end_array().end_object().take());
    } else {
      const Style& style = request_.style;
      std::string text =
          fmt::format("{}{} ({})\n", std::exchange(any_shown_, true) ? "\n" : "",
                      style.painted(Style::Ink::green, printable_line(server.name())),
                      counted(server.tools().size(), "tool"));
      for (const auto& offered : server.tools()) text += summary_of(*offered.item, style);
      audience_.say(Say::text, text);
    }
    const mcp::ToolList& list = server.entry()->catalog()->list;
    const std::string prefix = fmt::format("mcpkeep: warning: server {}: ", quote(server.name()));
    for (const std::string& note : list.notes) audience_.say(Say::line, prefix + note);
    if (const std::size_t count = server.link().offer().withheld().size()) {
      audience_.say(Say::line,
                    fmt::format("{}its pin withholds {}: see `{}`", prefix, counted(count, "tool"),
                                server.config().pin->review_command()));
    }
    if (!list.cut_short.empty())
      audience_.say(Say::line, prefix + "the list is cut short: " + list.cut_short);
  }

  void add_tool(gateway::Server& server, const std::string& name) {
    const gateway::Offered* const offered = server.find(name, gateway::Spelling::own);
    if (offered == nullptr) return add_failure(server.unknown_tool(name, gateway::Spelling::own));
    if (request_.json) return objects_.push_back(offered->item->definition.text());
    audience_.say(Say::text, details_of(*offered->item, request_.style));
  }

  void conclude() {
    status_.stop();
    if (request_.json) {
      json::Writer out;
      if (!request_.server) out.begin_array();
      for (const std::string& object : objects_) out.value(json::View::trusted(object));
      if (!request_.server) out.end_array();
      audience_.say(Say::json, out.take());
    }
    if (!audience_.ends_servers()) return last_lists_.soon();
    // A server whose cached list was old has been started to renew it. Cut off now, it would be
    // started in vain by every later listing.
    Servers renewing = gateway::enabled_servers(gateway_);
    std::erase_if(renewing, [](const gateway::Server* server) { return !is_starting(*server); });
    surveys_.emplace_back(context_).start(renewing, Need::process, Patience::listing,
                                          [this] { complete_catalogs(); });
  }

  // Prompts and resources follow the tools by a moment. With them, MCP clients too need start
  // nothing.
  void complete_catalogs() {
    Servers running = gateway::enabled_servers(gateway_);
    std::erase_if(running, [](const gateway::Server* server) {
      return server->entry() == nullptr || !server->entry()->meets(Need::process);
    });
    last_lists_.start(pool::refresh_wait);
    surveys_.emplace_back(context_).start(running, Need::all_lists, Patience::listing,
                                          [this] { last_lists_.soon(); });
  }

  void finish() {
    surveys_.clear();
    status_.stop();
    last_lists_.stop();
    audience_.finish(code_);
  }

  void show_status() {
    std::string names;
    for (const gateway::Server* server : unshown_) {
      if (is_starting(*server)) names.append(names.empty() ? "" : ", ").append(server->name());
    }
    if (!names.empty()) audience_.say(Say::status, "Starting " + names);
    status_.start(waiting_notice_delay);
  }

  static bool is_starting(const gateway::Server& server) {
    return server.entry() != nullptr && server.entry()->state() == pool::Entry::State::starting;
  }

  const Assignment& request_;
  gateway::Gateway& gateway_;
  const Context& context_;
  Audience& audience_;
  std::deque<gateway::Survey> surveys_;
  Servers unshown_;
  std::vector<std::string> objects_;  // for --json
  bool any_shown_ = false;
  int code_ = 0;
  Timer status_;
  Timer last_lists_{context_.clock, [this] { finish(); }};
};

}  // namespace

std::unique_ptr<Job> listing_job(const Assignment& assignment, gateway::Gateway& gateway,
                                 Audience& audience) {
  return std::make_unique<Listing>(assignment, gateway, audience);
}

}  // namespace mcpkeep::app
