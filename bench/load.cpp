// The callers. Each call of `echo` has a text that no other call has. A wrong or missing reply ends
// the run; otherwise it prints its figures as JSON.
//   bench-load [OPTION=N...] PORT ROUTE MILLISECONDS FIRST_ID CALLERS [SESSION...]
//
// ROUTE is tools, modern or legacy, and each caller has a connection to loopback; or it is stdio,
// and the callers share the sessions, each given as the descriptors `TO,FROM`. The options:
//   bytes=N    the length of each text, as JSON
//   flying=N   only so many calls are open at a time, and the callers take turns
//   servers=N  the calls go round the servers echo0, echo1, … in the place of `echo`
//   prefix=0   the tool is called by its own name
//   cpu=PID    the figures leave out each caller's first call, and add that process's CPU time
// BENCH_API_KEY, if it is set, is sent with each call over HTTP.
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <span>
#include <vector>

#include "json/scan.hpp"
#include "plumbing.hpp"

namespace mcpkeep::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int reply_deadline_ms = 30'000;
// Prose, with the escapes that a file's contents have.
constexpr std::string_view prose =
    R"( A line of \"ordinary\" text, such as a tool reads from a file or is asked to write to one.\n)";

enum class Route { tools, modern, legacy, stdio };

struct Plan {
  Route route;
  std::size_t port;
  std::map<std::string, std::size_t, std::less<>> options = {
      {"bytes", 0}, {"flying", SIZE_MAX}, {"servers", 0}, {"prefix", 1}, {"cpu", 0}};
};

struct Channel {
  int to;
  int from;
  std::string session;
  std::string received;
  std::size_t searched = 0;
};

struct Call {
  std::size_t caller;
  std::string label;  // the start of its text
  Clock::time_point sent;
};

Route route_named(std::string_view name) {
  if (name == "tools") return Route::tools;
  if (name == "modern") return Route::modern;
  if (name == "legacy") return Route::legacy;
  if (name == "stdio") return Route::stdio;
  die("the route must be tools, modern, legacy or stdio");
}

std::string request_head(const Plan& plan, std::string_view session, std::string_view tool) {
  std::string head = plan.route == Route::tools ? "POST /tools" : "POST /mcp";
  head += " HTTP/1.1\r\nHost: 127.0.0.1:" + std::to_string(plan.port);
  head += "\r\nContent-Type: application/json\r\n";
  if (const char* key = std::getenv("BENCH_API_KEY"))
    head.append("Authorization: Bearer ").append(key) += "\r\n";
  if (plan.route != Route::tools) head += "Accept: application/json, text/event-stream\r\n";
  if (plan.route == Route::modern) {
    head += "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: ";
    head.append(tool) += "\r\n";
  } else if (plan.route == Route::legacy) {
    head.append("MCP-Protocol-Version: 2025-11-25\r\nMcp-Session-Id: ").append(session) += "\r\n";
  }
  return head + "Content-Length: ";
}

// What stands before and after the text in a request.
std::array<std::string, 2> around_text(Route route, const std::string& id,
                                       const std::string& tool) {
  if (route == Route::tools) return {R"({"tool":")" + tool + R"(","params":{"text":")", R"("}})"};
  const std::string meta =
      R"(,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
      R"("io.modelcontextprotocol/clientCapabilities":{},)"
      R"("io.modelcontextprotocol/clientInfo":{"name":"bench-load","version":"1"}})";
  return {R"({"jsonrpc":"2.0","id":)" + id + R"(,"method":"tools/call","params":{"name":")" + tool +
              R"(","arguments":{"text":")",
          R"("})" + (route == Route::modern ? meta : "") + "}}"};
}

// The bridges answer with an event stream in chunks. Its last data is the reply.
std::optional<std::string> last_event(std::string_view response) {
  if (!response.ends_with("\r\n0\r\n\r\n")) return std::nullopt;
  std::string stream;
  for (std::string_view rest = response.substr(response.find("\r\n\r\n") + 4); !rest.empty();) {
    std::size_t size = 0;
    std::from_chars(rest.data(), rest.data() + rest.size(), size, 16);
    rest.remove_prefix(rest.find('\n') + 1);
    stream += rest.substr(0, size);
    rest.remove_prefix(std::min(size + 2, rest.size()));
  }
  const std::size_t data = stream.rfind("data: {");
  return data == std::string::npos ? stream : stream.substr(data + 6);
}

class Load {
 public:
  Load(Plan plan, std::size_t first_id) : plan_(std::move(plan)), next_id_(first_id) {
    while (filler_.size() + prose.size() < plan_.options["bytes"]) filler_ += prose;
  }

  void add_connection(std::string_view session) {
    const int socket = must(::socket(AF_INET, SOCK_STREAM, 0), "socket");
    const sockaddr_in address = loopback(plan_.port);
    must(::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
    send_without_delay(socket);
    add({socket, socket, std::string(session)});
  }

  void add_pipes(std::string_view pair) {
    const std::size_t comma = pair.find(',');
    add({static_cast<int>(number(pair.substr(0, comma))),
         static_cast<int>(number(pair.substr(comma + 1)))});
  }

  void run(std::size_t callers, std::chrono::milliseconds duration) {
    begin();
    end_ = begun_ + duration;
    first_calls_ = plan_.options["cpu"] != 0 ? callers : 0;
    for (std::size_t caller = 0; caller < callers; ++caller) resting_.push_back(caller);
    while (!resting_.empty() && open_.size() < plan_.options["flying"]) send();
    std::array<epoll_event, 64> events{};
    while (!open_.empty()) {
      const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), reply_deadline_ms);
      if (count < 0 && errno == EINTR) continue;
      if (count == 0) die("a call was not answered");
      for (const epoll_event& event : std::span(events).first(must(count, "epoll_wait"))) {
        Channel& channel = channels_[event.data.fd];
        if (!read_more(channel.from, channel.received)) die("a connection closed before its reply");
        plan_.route == Route::stdio ? take_lines(channel) : take_response(event.data.fd);
      }
    }
    print(Clock::now() - begun_);
  }

 private:
  void begin() {
    latencies_.clear();
    begun_ = Clock::now();
    cpu_before_ = cpu_seconds();
  }

  double cpu_seconds() {
    clockid_t clock = 0;
    timespec used{};
    if (::clock_getcpuclockid(static_cast<pid_t>(plan_.options["cpu"]), &clock) != 0 ||
        ::clock_gettime(clock, &used) != 0)
      die("the process has ended");
    return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
  }

  void add(Channel channel) {
    watch(epoll_.get(), channel.from, static_cast<int>(channels_.size()));
    channels_.push_back(std::move(channel));
    ids_.emplace_back();
  }

  void send() {
    const std::size_t caller = resting_.front();
    resting_.pop_front();
    const std::size_t servers = plan_.options["servers"];
    const std::string server = servers == 0 ? "echo" : "echo" + std::to_string(next_id_ % servers);
    const std::string tool = plan_.options["prefix"] != 0 ? server + "_echo" : "echo";
    const std::string id = ids_[caller % ids_.size()] = std::to_string(next_id_++);
    const std::string label = "call " + id + " of the benchmark";
    const auto [before, after] = around_text(plan_.route, id, tool);

    const Channel& channel = channels_[caller % channels_.size()];
    request_.clear();
    if (plan_.route != Route::stdio) {
      request_ += request_head(plan_, channel.session, tool);
      request_ += std::to_string(before.size() + label.size() + filler_.size() + after.size());
      request_ += "\r\n\r\n";
    }
    request_.append(before).append(label).append(filler_).append(after);
    if (plan_.route == Route::stdio) request_ += '\n';
    open_[id] = {caller, label, Clock::now()};
    write_all(channel.to, request_);
  }

  void take_lines(Channel& channel) {
    std::size_t begin = 0;
    for (std::size_t end = 0;
         (end = channel.received.find('\n', channel.searched)) != std::string::npos;) {
      const std::string_view line = std::string_view(channel.received).substr(begin, end - begin);
      const std::size_t id = line.find("\"id\":") + 5;
      settle(std::string(line.substr(id, line.find(',', id) - id)), line, line);
      channel.searched = begin = end + 1;
    }
    channel.received.erase(0, begin);
    channel.searched = channel.received.size();
  }

  void take_response(std::size_t index) {
    std::string& received = channels_[index].received;
    const std::string_view head = std::string_view(received).substr(0, received.find("\r\n\r\n"));
    if (head.size() == received.size()) return;
    const bool is_chunked = head.find(": chunked") != std::string_view::npos;
    const auto event = is_chunked ? last_event(received) : std::nullopt;
    const auto body = is_chunked ? std::optional<std::string_view>(event) : http_body(received);
    if (!body) return;
    const bool is_whole = is_chunked || head.size() + 4 + body->size() == received.size();
    settle(std::string(ids_[index]), is_whole && head.starts_with("HTTP/1.1 200 ") ? *body : "",
           received);
    received.clear();
  }

  void settle(const std::string& id, std::string_view reply, std::string_view all) {
    const Clock::time_point now = Clock::now();
    const auto call = open_.extract(id);
    if (!call) die("a reply belongs to no call: " + std::string(all.substr(0, 1000)));
    latencies_.push_back(now - call.mapped().sent);
    if (!is_right(id, call.mapped().label, reply))
      die("wrong reply to \"" + call.mapped().label + "\": " + std::string(all.substr(0, 1000)));
    resting_.push_back(call.mapped().caller);
    if (now >= end_) return;
    if (latencies_.size() == first_calls_) {
      first_calls_ = 0;
      begin();
    }
    send();
  }

  bool holds_text(std::string_view text, const std::string& before, std::string_view after) const {
    return text.size() == before.size() + filler_.size() + after.size() &&
           text.starts_with(before) && text.ends_with(after) &&
           text.substr(before.size(), filler_.size()) == filler_;
  }

  bool is_right(const std::string& id, const std::string& label, std::string_view reply) const {
    if (plan_.route == Route::tools)
      return holds_text(reply, R"({"plain_text_response":")" + label, R"("})");
    const auto scanned = json::scan(reply, 64);
    if (!scanned) return false;
    const auto [version, given, result] =
        json::pick(scanned->value, {"jsonrpc", "id", "result"}).values;
    const auto [content, is_error, type] =
        json::pick(result, {"content", "isError", "resultType"}).values;
    return version.equals("2.0") && given.text() == id && !is_error.is_true() &&
           (plan_.route != Route::modern || type.equals("complete")) &&
           holds_text(content.text(), R"([{"type":"text","text":")" + label, R"("}])");
  }

  void print(Clock::duration elapsed) {
    const auto seconds = [](Clock::duration time) {
      return std::chrono::duration<double>(time).count();
    };
    const double cpu = cpu_seconds() - cpu_before_;
    std::ranges::sort(latencies_);
    const std::size_t calls = latencies_.size();
    std::printf("{\"calls\":%zu,\"seconds\":%.9f,\"p50\":%.9f,\"p99\":%.9f,\"cpu\":%.9f}\n", calls,
                seconds(elapsed), seconds(latencies_[calls / 2]),
                seconds(latencies_[calls * 99 / 100]), cpu);
  }

  Plan plan_;
  std::size_t next_id_;
  std::string filler_;
  std::string request_;
  Clock::time_point begun_;
  Clock::time_point end_;
  std::size_t first_calls_ = 0;  // to be left out
  double cpu_before_ = 0;
  Fd epoll_{must(::epoll_create1(0), "epoll_create1")};
  std::vector<Channel> channels_;
  std::vector<std::string> ids_;  // of each connection's latest call
  std::deque<std::size_t> resting_;
  std::map<std::string, Call> open_;  // by id
  std::vector<Clock::duration> latencies_;
};

}  // namespace
}  // namespace mcpkeep::bench

int main(int argc, char** argv) {
  using namespace mcpkeep::bench;
  std::span<char*> words(argv + 1, argv + argc);
  Plan plan{};
  for (; !words.empty() && std::string_view(words[0]).find('=') != std::string_view::npos;
       words = words.subspan(1)) {
    const std::string_view word = words[0];
    const auto option = plan.options.find(word.substr(0, word.find('=')));
    if (option == plan.options.end()) die("there is no option " + std::string(word));
    option->second = number(word.substr(word.find('=') + 1));
  }
  if (words.size() < 5)
    die("usage: bench-load [OPTION=N...] PORT ROUTE MILLISECONDS FIRST_ID CALLERS [SESSION...]");
  plan.port = number(words[0]);
  const Route route = plan.route = route_named(words[1]);
  const std::size_t callers = number(words[4]);
  const std::span<char*> sessions = words.subspan(5);
  if (callers == 0) die("there must be a caller");
  if (route == Route::legacy && sessions.size() != callers) die("each caller needs a session");
  if (route == Route::stdio && sessions.empty()) die("there must be a session");

  Load load(std::move(plan), number(words[3]));
  for (std::size_t i = 0; i < (route == Route::stdio ? sessions.size() : callers); ++i) {
    route == Route::stdio ? load.add_pipes(sessions[i])
                          : load.add_connection(route == Route::legacy ? sessions[i] : "");
  }
  load.run(callers, std::chrono::milliseconds(number(words[2])));
}
