// mcpkeep pin: shows how a server's tools differ from its pin, and accepts that.
#include <algorithm>
#include <cstdio>

#include "backend/own_runtime.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/config_options.hpp"
#include "cli/failure_report.hpp"
#include "commands/pin/review.hpp"
#include "gateway/catalog_wait.hpp"
#include "json/write.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "os/terminal.hpp"

namespace mcpkeep::app {
namespace {

struct PinRequest {
  std::optional<std::string> server;
  std::vector<std::string> tools;
  std::optional<std::string> accept;
  bool json = false;
  bool verbose = false;
};

// What the server lists now.
struct PresentTools {
  config::Server server;
  config::Definitions listed;
  Style style;
};

// The error is the exit code, and has been explained. The server has ended when this returns, so
// nothing runs while the user reads.
Result<PresentTools, int> list_present(const PinRequest& request, const Invocation& invocation,
                                       config::Config config) {
  OwnRuntime own(invocation, config, {.verbose = request.verbose});
  gateway::Gateway gateway(own.context(), own.runtime().supervisor(), std::move(config.servers));
  gateway::CatalogWait catalog_wait(own.context());
  PresentTools present{.style = own.console().style()};
  const auto fail = [&](const Failure& failure) {
    const auto [line, object] = report_of(failure);
    own.console().tell(line);
    if (request.json) own.console().print_json(json::View::trusted(object));
    own.finish(exit_code_for(failure));
  };

  const auto server = gateway.server_named(*request.server);
  if (!server) {
    fail(server.error());
  } else if ((*server)->is_usable() && !(*server)->config().pin) {
    fail({FailureKind::invalid_request,
          fmt::format(R"(Server {} is not pinned: give its entry "pin": true.)",
                      quote(*request.server))});
  } else {
    catalog_wait.start(
        {*server}, gateway::Need::current, gateway::CatalogWait::Timeout::unlimited, [&] {
          if (!catalog_wait.failures().empty()) return fail(catalog_wait.failures().front());
          present.server = (*server)->config();
          for (const mcp::Tool& tool : (*server)->binding().catalog()->list.tools)
            present.listed.emplace(tool.name, config::canonical(tool.definition.view()));
          own.finish(0);
        });
  }
  const int code = own.run([&](int) { own.finish(exit_failure); });
  if (code != 0) return code;
  return present;
}

class PinReview {
 public:
  PinReview(const PinRequest& request, PresentTools present)
      : request_(request), present_(std::move(present)), pin_(*present_.server.pin) {}

  int run() {
    if (pin_.stem.empty()) return complain(pin_.problem, exit_failure);
    // Again, since a gateway may have written it while the server was starting.
    const auto stored = config::read_definitions(pin_.file());
    if (stored && !*stored) {
      if (!save(present_.listed, IfExists::keep)) return exit_failure;
      return conclude("pinned", fmt::format("Pinned {} of {}.",
                                            counted(present_.listed.size(), "tool"), name()));
    }
    if (!stored) remark("every tool counts as new: " + stored.error().message);
    const config::Definitions accepted = stored ? **stored : config::Definitions();
    const auto noted = config::read_definitions(pin_.withheld_file());
    changes_ =
        changes_from(accepted, present_.listed, noted && *noted ? **noted : config::Definitions());
    std::erase_if(changes_, [this](const ToolChange& change) { return !is_wanted(change.tool); });
    for (const std::string& tool : request_.tools) {
      if (std::ranges::count(changes_, tool, &ToolChange::tool) == 0)
        return complain(fmt::format("the pin withholds no tool {}", quote(tool)), exit_usage);
    }
    if (changes_.empty())
      return conclude("unchanged", fmt::format("The tools of {} are as pinned.", name()));

    std::string text;
    for (const ToolChange& change : changes_) text += difference_of(change, present_.style) + '\n';
    if (const int code = request_.json ? 0 : print(text)) return code;
    if (!is_accepted()) {
      conclude("withheld",
               fmt::format("Withheld. To accept exactly this, add --accept {}", id_of(changes_)));
      return exit_failure;
    }
    // First, as a gateway that reads the new pin notes again what it still withholds.
    if (request_.tools.empty()) static_cast<void>(std::remove(pin_.withheld_file().c_str()));
    if (!save(with_changes(accepted, present_.listed, changes_), IfExists::replace))
      return exit_failure;
    return conclude("accepted",
                    fmt::format("Accepted {} of {}.", counted(changes_.size(), "change"), name()));
  }

 private:
  std::string name() const { return quote(pin_.server); }

  bool is_wanted(const std::string& tool) const {
    return present_.server.tools.permits(tool) &&
           (request_.tools.empty() || std::ranges::count(request_.tools, tool) > 0);
  }

  bool is_accepted() const {
    if (request_.accept) {
      if (*request_.accept == id_of(changes_)) return true;
      remark("the id of --accept is not that of these changes: review them again");
      return false;
    }
    if (request_.json || !is_terminal(standard_input) || !present_.style.terminal) return false;
    return ask_yes_or_no(standard_output,
                         fmt::format("Accept {}?", counted(changes_.size(), "change")))
        .value_or(false);
  }

  bool save(const config::Definitions& definitions, IfExists if_exists) const {
    int error = make_private_folder(folder_of(pin_.stem));
    if (error == 0) error = write_file(pin_.file(), pin_.text_with(definitions), 0600, if_exists);
    if (error != 0)
      remark(fmt::format("cannot write {}: {}", quote(pin_.file()), errno_text(error)));
    return error == 0;
  }

  int conclude(std::string_view status, const std::string& sentence) const {
    if (!request_.json) return print(sentence + '\n');
    json::Writer out;
    out.begin_object().key("server").string(pin_.server).key("status").string(status);
    out.key("file").string(pin_.file());
    if (!changes_.empty()) out.key("id").string(id_of(changes_));
    out.key("changes").begin_array();
    for (const ToolChange& change : changes_) {
      out.begin_object().key("tool").string(change.tool).key("is_listed").boolean(change.is_listed);
      out.key("pinned").value(json::View::trusted(change.pinned));
      out.key("seen").value(json::View::trusted(change.seen)).end_object();
    }
    return print_json(out.end_array().end_object().take());
  }

  const PinRequest& request_;
  PresentTools present_;
  const config::Pin& pin_;
  std::vector<ToolChange> changes_;
};

class PinCommand final : public Command {
 public:
  Description describe() override {
    std::vector<Option> options = {
        required({"SERVER", "", &request_.server, R"(A server whose entry has "pin": true)"}),
        {"TOOL", "", &request_.tools, "Only the changes to these tools"},
        {"--accept", "ID", &request_.accept, "Accept the changes that an earlier run gave this id"},
        {"--json", "", &request_.json, "Print the changes as JSON"}};
    config_.describe(options);
    options.push_back(verbose_option(request_.verbose));
    return {"pin", "Review and accept changes to a pinned server's tools",
            "  mcpkeep pin files\n"
            "  mcpkeep pin files read_file --json\n"
            "  mcpkeep pin files -- npx -y @modelcontextprotocol/server-filesystem .",
            std::move(options), true};
  }

  int run(const Invocation& invocation) override {
    if (!request_.server || request_.server->empty())
      return complain_of_usage("pin", "name a SERVER");
    const auto load_options = config_.load_options();
    if (!load_options) return complain_of_usage("pin", load_options.error().message);
    config::LoadRequest load_request{invocation.process_context, *load_options};
    if (invocation.after_dashes) {
      if (invocation.after_dashes->empty() || !config_.files.empty())
        return complain_of_usage("pin", "give either --config, or a command after --");
      load_request.wrapped = {*invocation.after_dashes, request_.server, {"pin=true"}};
    } else if (auto sources = config_.sources(invocation.process_context)) {
      load_request.sources = std::move(*sources);
    } else {
      return complain(sources.error().message, exit_failure);
    }
    auto reading = config::read(load_request);
    if (!reading) return complain(reading.error().message, exit_failure);

    auto present = list_present(request_, invocation, std::move(reading->config));
    if (!present) return present.error();
    // Ctrl-C must be able to end the question.
    io::unblock_stop_signals();
    return PinReview(request_, std::move(*present)).run();
  }

 private:
  ConfigOptions config_;
  PinRequest request_;
};

}  // namespace

std::unique_ptr<Command> pin_command() {
  return std::make_unique<PinCommand>();
}

}  // namespace mcpkeep::app
