// A scripted transport, and the context that the layers without I/O need around it. The test plays
// the server:
//
//   fake::World world;
//   client::Client client(world.context, options, world.dial(), listener);
//   fake::Process& server = world.last();
//   server.reply("server/discover", fake::discovery);
//   server.reply("tools/list", R"({"tools":[]})");
//   server.close(fake::exited(1));
//   world.clock.advance(0ms);  // fires the timers that are due
//
// A script that does what no transport could, or answers what was never asked, throws.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/context.hpp"
#include "client/transport.hpp"
#include "json/view.hpp"
#include "wire/lines.hpp"

namespace mcpkeep::fake {

using Delivery = client::Transport::Delivery;

// The results of `server/discover` and of `initialize`, from a server that has tools.
inline constexpr std::string_view discovery =
    R"({"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}})";
inline constexpr std::string_view initialized =
    R"({"protocolVersion":"2025-11-25","capabilities":{"tools":{}}})";

// What a transport reports when the process exits by itself.
inline Failure exited(int code) {
  Failure failure{FailureKind::exited, describe(ExitStatus{code})};
  failure.exit = ExitStatus{code};
  return failure;
}

struct Sent {
  std::string text;
  Delivery delivery;

  json::View view() const { return json::View::trusted(text); }
  std::string method() const { return view()["method"].string(); }
  std::string id() const { return std::string(view()["id"].text()); }
  std::string params() const { return std::string(view()["params"].text()); }
};

// The server's end of one transport. It outlives the transport, so it can be examined afterwards.
class Process final : wire::LineFramer::Sink, Pinned {
 public:
  Process(const Context& context, client::Transport::Listener& listener, int pid)
      : listener_(&listener),
        pid_(pid),
        framer_(context.limits.max_message_bytes, context.budget, *this) {}

  std::deque<Sent> sent;               // all that was handed over; a mark is an index
  Delivery delivery = Delivery::read;  // how far each further message gets
  std::vector<std::string> stray;      // the lines that were not taken for messages
  std::string stderr_tail;             // added to the failures that it is asked to explain

  bool stopped() const { return stopped_; }
  bool closed() const { return closed_; }
  bool destroyed() const { return listener_ == nullptr; }
  bool congested() const { return congested_; }
  int pid() const { return pid_; }

  // The methods of the messages that left, in order. A reply of ours has "".
  std::vector<std::string> methods() const {
    std::vector<std::string> names;
    for (const Sent& message : sent) {
      if (message.delivery != Delivery::unsent) names.push_back(message.method());
    }
    return names;
  }

  const Sent& last(std::string_view method) const {
    for (std::size_t i = sent.size(); i-- > 0;) {
      if (sent[i].method() == method) return sent[i];
    }
    throw std::logic_error(fmt::format("{} was never sent", method));
  }

  // Writes to stdout, through the real framer. `say` adds the line feed.
  void write(std::string_view bytes) { framer_.feed(bytes); }
  void say(std::string_view line) { write(std::string(line) + '\n'); }

  // These answer one request, or the last one with that method. The answer is JSON.
  void reply(const Sent& request, std::string_view result) { answer(request, "result", result); }
  void refuse(const Sent& request, std::string_view error) { answer(request, "error", error); }
  void reply(std::string_view method, std::string_view result) { reply(last(method), result); }
  void refuse(std::string_view method, std::string_view error) { refuse(last(method), error); }

  void notify(std::string_view method, std::string_view params = "{}") {
    say(fmt::format(R"({{"jsonrpc":"2.0","method":"{}","params":{}}})", method, params));
  }

  void set_congested(bool congested) {
    if (std::exchange(congested_, congested) && !congested) listener().on_writable();
  }

  // Reads all that has been written so far, and all that follows.
  void read_all() {
    delivery = Delivery::read;
    for (Sent& message : sent) {
      if (message.delivery == Delivery::written) message.delivery = Delivery::read;
    }
  }

  void close(Failure failure = exited(0)) {
    client::Transport::Listener& last_listener = listener();
    closed_ = true;
    failure.stderr_tail = failure.stderr_tail.empty() ? stderr_tail : failure.stderr_tail;
    last_listener.on_closed(std::move(failure));
  }

 private:
  friend class Transport;

  client::Transport::Listener& listener() const {
    if (closed_ || destroyed()) throw std::logic_error("the transport has ended");
    return *listener_;
  }

  void answer(const Sent& request, std::string_view key, std::string_view value) {
    say(fmt::format(R"({{"jsonrpc":"2.0","id":{},"{}":{}}})", request.id(), key, value));
  }

  void on_line(std::string_view line) override {
    if (!listener().on_text(line)) stray.emplace_back(line);
  }
  void on_dropped_line(const wire::DroppedLine& line) override { listener().on_dropped(line); }

  client::Transport::Listener* listener_;
  int pid_;
  wire::LineFramer framer_;
  bool congested_ = false;
  bool stopped_ = false;
  bool closed_ = false;
};

class Transport final : public client::Transport, Pinned {
 public:
  explicit Transport(Process& process) : process_(process) {}
  ~Transport() override { process_.listener_ = nullptr; }

  Mark send(std::string message) override {
    const bool ended = process_.stopped_ || process_.closed_;
    process_.sent.push_back({std::move(message), ended ? Delivery::unsent : process_.delivery});
    return process_.sent.size() - 1;
  }
  bool congested() const override { return process_.congested_; }
  Delivery delivery(Mark mark) const override { return process_.sent.at(mark).delivery; }
  void stop() override { process_.stopped_ = true; }
  void explain(Failure& failure) const override { failure.stderr_tail = process_.stderr_tail; }
  std::optional<int> pid() const override { return process_.pid_; }

 private:
  Process& process_;
};

// A plain member or a base of a fixture. What is under test must be destroyed first.
struct World : Pinned {
  explicit World(const Limits& chosen = {}) : limits(chosen), budget(chosen.max_buffer_bytes) {}

  // Starts a process, which is the next in `processes`.
  std::unique_ptr<client::Transport> spawn(client::Transport::Listener& listener) {
    const int pid = 1000 + static_cast<int>(processes.size());
    Process& process = processes.emplace_back(context, listener, pid);
    process.set_congested(start_congested);
    process.delivery = start_delivery;
    return std::make_unique<Transport>(process);
  }
  client::Dial dial() {
    return [this](client::Transport::Listener& listener) { return spawn(listener); };
  }
  Process& last() { return processes.at(processes.size() - 1); }

  // The messages logged at exactly that level.
  std::vector<std::string> logged(Level level) const {
    std::vector<std::string> messages;
    for (const LogRecord& record : records) {
      if (record.level == level) messages.push_back(record.message);
    }
    return messages;
  }

  Clock clock;
  Limits limits;
  Budget budget;
  std::vector<LogRecord> records;
  Context context{clock, budget, limits,
                  Log(Level::debug, [this](const LogRecord& line) { records.push_back(line); })};
  // How each further process begins. A real one is congested until it has been spawned.
  bool start_congested = false;
  Delivery start_delivery = Delivery::read;
  std::deque<Process> processes;
};

}  // namespace mcpkeep::fake
