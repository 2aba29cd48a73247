// A whole client fed a server's output. Each line of the input is a line of that output, unless it
// is one of the events in `play`.
#include "client/client.hpp"

#include <set>

#include "base/text.hpp"
#include "client/fake_transport.hpp"
#include "require.hpp"

namespace mcpkeep::fuzz {
namespace {

using namespace std::chrono_literals;

class Run final : client::Client::Listener {
 public:
  Run() {
    client_.emplace(world_.context, client::Client::Options{.startup_timeout = 20s}, world_.dial(),
                    static_cast<client::Client::Listener&>(*this));
  }

  void play(std::string_view line) {
    fake::Process& server = world_.last();
    if (line == "wait") return world_.clock.advance(1s);
    if (line == "call") return call();
    if (line == "stop") return stop();
    if (server.closed()) return;
    if (line == "block") return server.set_congested(!server.congested());
    if (line == "exit") return server.close(fake::exited(1));
    server.say(line);
  }

  void end() {
    stop();
    if (!world_.last().closed()) world_.last().close();
    world_.clock.advance(0ms);
    require(!client_ && !world_.clock.next(), "a run ends and leaves no timer");
    require(endings_ == calls_.size(), "each call finishes once");
    require(world_.processes.size() <= 2, "a run has two processes at most");
    for (const fake::Process& process : world_.processes) {
      std::set<std::string> ids;
      for (const fake::Sent& message : process.sent) {
        require(json::scan(message.text, 16) && message.text.find('\n') == std::string::npos,
                "each message is JSON on one line");
        if (message.method().empty() || message.id().empty()) continue;
        require(ids.insert(message.id()).second, "no id is used twice");
      }
    }
  }

 private:
  void call() {
    if (!client_ || !listed_) return;
    client::Call& call = calls_.emplace_back(world_.clock, world_.budget);
    call.request = {.method = "tools/call", .timeout = 2s, .on_progress = [](json::View params) {
                      require(is_strict_json(params.text()), "progress is strict JSON");
                    }};
    client_->connection().start(call, [this](const client::Outcome& outcome) {
      ++endings_;
      if (!outcome) return check(outcome.error());
      require(is_strict_json(outcome->text()), "a result is strict JSON");
    });
  }

  void stop() {
    over_ = true;
    if (client_) client_->stop({FailureKind::shutting_down, "was stopped"});
  }

  static void check(const Failure& failure) {
    const std::string text = describe(failure);
    require(printable_lines(text) == text, "a failure is printable");
    require(failure.rpc_error.empty() || is_strict_json(failure.rpc_error), "an error is JSON");
  }

  void on_listed(std::optional<mcp::Catalog> catalog) override {
    require(!over_, "no catalog follows a failure or a stop");
    require(listed_ || catalog, "the first listing has a catalog");
    listed_ = true;
    if (!catalog) return;
    std::set<std::string> names;
    for (const mcp::Tool& tool : catalog->list.tools) {
      require(names.insert(tool.name).second, "a tool is listed once");
      require(is_strict_json(tool.definition.text()), "a definition is strict JSON");
    }
    require(names.size() <= world_.limits.max_tools, "the tools are within their limit");
  }

  void on_failed(Failure& failure) override {
    require(!std::exchange(over_, true), "a run fails once, and never after a stop");
    check(failure);
  }

  void on_ended(const Failure&) override {
    require(over_, "an end follows a failure or a stop");
    client_.reset();
  }

  fake::World world_{
      {.max_message_bytes = 512, .max_json_depth = 12, .max_tools = 4, .list_timeout_ms = 3s}};
  std::deque<client::Call> calls_;
  std::size_t endings_ = 0;
  bool listed_ = false;
  bool over_ = false;
  std::optional<client::Client> client_;
};

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mcpkeep::fuzz::Run run;
  for (const auto line : mcpkeep::split(mcpkeep::fuzz::text_of(data, size), '\n')) run.play(line);
  run.end();
  return 0;
}
