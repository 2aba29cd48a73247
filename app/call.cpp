// mcpkeep call: one call of one tool.
#include <unistd.h>

#include "base/text.hpp"
#include "call/arguments.hpp"
#include "call/save_folder.hpp"
#include "command.hpp"
#include "config_options.hpp"
#include "gateway/tool_call.hpp"
#include "shell/failure_report.hpp"
#include "shell/session.hpp"
#include "tools/signature.hpp"

namespace mcpkeep::app {
namespace {

using namespace std::chrono_literals;
using Need = pool::Entry::Need;
using gateway::Spelling;

// Whoever finds that too long has Ctrl-C.
constexpr Duration default_timeout = 1h;
constexpr Duration status_delay = 300ms;

struct Request {
  std::string server;
  std::string tool;
  Arguments arguments;
  std::optional<SaveFolder> folder;
  bool json = false;
  bool verbose = false;
};

// "3/10 indexing".
std::string progress_text(json::View params) {
  const auto [progress, total, message] =
      json::pick(params, {"progress", "total", "message"}).values;
  std::string text;
  if (progress.number()) text = fmt::format("{:.10g}", *progress.number());
  if (progress.number() && total.number()) text += fmt::format("/{:.10g}", *total.number());
  if (!message.escaped().empty()) text.append(text.empty() ? "" : " ").append(message.string());
  return printable_line(shortened(text, kibibyte));
}

class Calling : Pinned {
 public:
  Calling(Request request, const Invocation& invocation, config::Config config)
      : request_(std::move(request)),
        session_(invocation, config, {.verbose = request_.verbose}),
        console_(session_.console()),
        gateway_(session_.context(), session_.host().pool(), std::move(config.servers)),
        call_(session_.context()),
        status_(session_.context().clock,
                [this] { console_.show_status("Starting " + request_.server); }) {
    for (const std::string& warning : warnings_about(config, request_.server)) {
      console_.tell("mcpkeep: warning: " + warning);
    }
  }

  int run() {
    begin();
    return session_.run([this](int signal) { interrupt(signal); });
  }

 private:
  void begin() {
    const auto server = gateway_.server_named(request_.server);
    if (!server) return fail(server.error());
    server_ = *server;
    // The call refuses both of these itself, and starts nothing.
    if (server_->entry() == nullptr || !server_->config().tools.permits(request_.tool)) {
      return send({});
    }
    status_.start(status_delay);
    await(Need::process);
  }

  void await(Need need) {
    server_->entry()->await(demand_, need, [this, need](const Failure* failure) {
      failure != nullptr ? fail(*failure) : resolve(need);
    });
  }

  // The types come from the running server's list, as a cached one may be out of date.
  void resolve(Need met) {
    const gateway::Offered* const offered = server_->find(request_.tool, Spelling::own);
    if (offered == nullptr && met != Need::current) return await(Need::current);
    if (offered == nullptr) return fail(server_->unknown_tool(request_.tool, Spelling::own));
    const auto arguments =
        typed_arguments(request_.arguments, offered->tool->definition.view()["inputSchema"],
                        session_.context().limits);
    request_.arguments = {};
    if (arguments) return send(arguments->view());
    fail({FailureKind::invalid_request,
          fmt::format("{}\n  {}", arguments.error().message,
                      shortened(signature_of(*offered->tool, {}), 2 * kibibyte))});
  }

  void send(json::View arguments) {
    status_.stop();
    if (session_.context().clock.now() - begun_ >= status_delay) {
      console_.show_status("Calling " + request_.tool);
    }
    call_.default_timeout = default_timeout;
    call_.on_progress = [this](json::View params) {
      const std::string line = "Progress: " + progress_text(params);
      if (!console_.show_status(line)) console_.mention(line);
    };
    call_.start(*server_, request_.tool, Spelling::own, arguments,
                [this](const gateway::Outcome& outcome) {
                  outcome ? show(*outcome) : fail(outcome.error());
                });
  }

  void interrupt(int signal) {
    const std::string why = "mcpkeep got " + signal_name(signal);
    if (!demand_.waiting()) return call_.cancel(why);
    demand_.withdraw();
    fail({FailureKind::cancelled, "was not waited for: " + why});
  }

  void show(json::View result) {
    bool failed = result["isError"].is_true();
    ResultParts parts = request_.json && !request_.folder ? ResultParts() : parts_of(result);
    request_.json ? console_.print_json(result) : console_.print_foreign(std::move(parts.text));
    if (failed) console_.tell(fmt::format("mcpkeep: {} reported an error", quote(request_.tool)));
    for (const BinaryBlock& block : parts.binaries) {
      if (!request_.folder) {
        console_.tell(fmt::format("mcpkeep: not shown ({}); --save DIR writes it", block.label));
      } else if (const auto path = request_.folder->save(block)) {
        console_.tell(fmt::format("mcpkeep: saved {} ({})", *path, block.label));
      } else {
        console_.tell(
            fmt::format("mcpkeep: not saved ({}): {}", block.label, path.error().message));
        failed = true;
      }
    }
    finish(failed ? exit_failure : 0);
  }

  void fail(Failure failure) {
    failure.server = request_.server;
    const std::string object = tell_failure(console_, failure);
    if (request_.json) console_.print_json(json::View::trusted(object));
    finish(exit_code_for(failure));
  }

  // From the loop, as the server's client may still be in the middle of telling us.
  void finish(int code) {
    status_.stop();
    session_.host().loop().post([this, code] { session_.finish(code); });
  }

  Request request_;
  Session session_;
  Console& console_;
  gateway::Gateway gateway_;
  gateway::Server* server_ = nullptr;
  pool::Demand demand_;
  gateway::ToolCall call_;
  Timer status_;
  Time begun_ = session_.context().clock.now();
};

class Call final : public Command {
 public:
  Description describe() override {
    std::vector<Option> options = {
        {"SERVER", "", &server_, "The server's name in the config"},
        {"TOOL", "", &tool_, "The tool's name, as `mcpkeep tools` shows it"},
        {"ARGUMENT", "", &words_,
         "key=text, which takes the type in the tool's schema; key:=json; key=@file or "
         "key:=@file; or - for a JSON object on stdin. Repeat a key to fill an array"},
        {"--json", "", &request_.json, "Print the whole result as JSON"},
        {"--save", "DIR", &folder_, "Write images and other binary blocks into this folder"},
        {"--timeout", "SECONDS", &timeout_,
         "How long the call may take (the entry's timeout_ms, else an hour)"}};
    config_.describe(options);
    options.push_back(verbose_option(request_.verbose));
    return {"call", "Call a tool and print its result",
            "  mcpkeep call files read_file path=notes.txt head=5\n"
            "  mcpkeep call files write_file path=copy.txt content=@notes.txt\n"
            R"(  echo '{"url": "http://localhost:3000"})"
            "' | mcpkeep call browser screenshot - --save shots",
            std::move(options)};
  }

  int run(const Invocation& invocation) override {
    if (!server_ || !tool_) {
      return complain_of_usage("call", "name a SERVER and a TOOL; `mcpkeep tools` lists them");
    }
    const auto load_options = config_.load_options();
    if (!load_options) return complain(load_options.error().message, exit_usage);
    const auto timeout = seconds_of("--timeout", timeout_.value_or("1"));
    if (!timeout) return complain(timeout.error().message, exit_usage);
    auto config = config_.load(invocation.caller, *load_options);
    if (!config) return complain(config.error().message, exit_failure);
    if (timeout_) {
      for (config::Server& server : config->servers) server.timeout = *timeout;
    }

    auto arguments =
        read_arguments(words_, config->limits, [](const std::string& path, std::size_t limit) {
          return path == "-" ? read_all(STDIN_FILENO, limit) : read_file(path, limit);
        });
    if (!arguments) return complain(arguments.error().message, exit_usage);
    if (folder_) {
      const auto error = request_.folder.emplace(*folder_, *tool_).prepare();
      if (error) return complain(error->message, exit_usage);
    }
    request_.server = *server_;
    request_.tool = *tool_;
    request_.arguments = std::move(*arguments);
    return Calling(std::move(request_), invocation, std::move(*config)).run();
  }

 private:
  ConfigOptions config_;
  Request request_;
  std::optional<std::string> server_;
  std::optional<std::string> tool_;
  std::vector<std::string> words_;
  std::optional<std::string> folder_;
  std::optional<std::string> timeout_;
};

}  // namespace

std::unique_ptr<Command> call_command() {
  return std::make_unique<Call>();
}

}  // namespace mcpkeep::app
