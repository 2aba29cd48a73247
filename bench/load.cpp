// The callers. Each has a connection to loopback and one call of `echo_echo` in flight, with a text
// that no other call has. A wrong or missing reply ends the run; otherwise it prints its figures as
// JSON.
//   bench-load PORT tools|modern|legacy MILLISECONDS FIRST_ID CALLERS [SESSION for each caller]
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <vector>

#include "json/scan.hpp"
#include "plumbing.hpp"

namespace mcpkeep::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int reply_deadline_ms = 30'000;

enum class Route { tools, modern, legacy };

struct Caller {
  Fd socket;
  std::string head;  // of each request, up to the value of Content-Length
  std::string id;
  std::string text;
  std::string received;
  Clock::time_point sent;
};

Route route_named(std::string_view name) {
  if (name == "tools") return Route::tools;
  if (name == "modern") return Route::modern;
  if (name == "legacy") return Route::legacy;
  die("the route must be tools, modern or legacy");
}

std::string request_head(Route route, std::size_t port, std::string_view session) {
  std::string head = route == Route::tools ? "POST /tools" : "POST /mcp";
  head += " HTTP/1.1\r\nHost: 127.0.0.1:" + std::to_string(port);
  head += "\r\nContent-Type: application/json\r\n";
  if (route != Route::tools) head += "Accept: application/json, text/event-stream\r\n";
  if (route == Route::modern) {
    head += "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: echo_echo\r\n";
  } else if (route == Route::legacy) {
    head.append("MCP-Protocol-Version: 2025-11-25\r\nMcp-Session-Id: ").append(session) += "\r\n";
  }
  return head + "Content-Length: ";
}

std::string request_body(Route route, const Caller& caller) {
  const std::string arguments = R"({"text":")" + caller.text + R"("})";
  if (route == Route::tools) return R"({"tool":"echo_echo","params":)" + arguments + '}';
  std::string body = R"({"jsonrpc":"2.0","id":)" + caller.id +
                     R"(,"method":"tools/call","params":{"name":"echo_echo","arguments":)" +
                     arguments;
  if (route == Route::modern) {
    body += R"(,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
            R"("io.modelcontextprotocol/clientCapabilities":{},)"
            R"("io.modelcontextprotocol/clientInfo":{"name":"bench-load","version":"1"}})";
  }
  return body + "}}";
}

bool is_right(Route route, const Caller& caller, std::string_view body) {
  if (!caller.received.starts_with("HTTP/1.1 200 ")) return false;
  if (body.data() + body.size() != caller.received.data() + caller.received.size()) return false;
  if (route == Route::tools) return body == R"({"plain_text_response":")" + caller.text + R"("})";
  const auto scanned = json::scan(body, 64);
  if (!scanned) return false;
  const auto [version, id, result] = json::pick(scanned->value, {"jsonrpc", "id", "result"}).values;
  const auto [content, is_error, type] =
      json::pick(result, {"content", "isError", "resultType"}).values;
  return version.equals("2.0") && id.text() == caller.id && !is_error.is_true() &&
         (route == Route::legacy || type.equals("complete")) &&
         content.text() == R"([{"type":"text","text":")" + caller.text + R"("}])";
}

class Load {
 public:
  Load(Route route, std::size_t first_id) : route_(route), next_id_(first_id) {}

  void add_caller(std::size_t port, std::string_view session) {
    Fd socket(must(::socket(AF_INET, SOCK_STREAM, 0), "socket"));
    const sockaddr_in address = loopback(port);
    must(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
         "connect");
    send_without_delay(socket.get());
    watch(epoll_.get(), socket.get(), static_cast<int>(callers_.size()));
    callers_.push_back({std::move(socket), request_head(route_, port, session)});
  }

  void run(std::chrono::milliseconds duration) {
    const Clock::time_point begin = Clock::now();
    for (Caller& caller : callers_) send(caller);
    std::array<epoll_event, 64> events{};
    for (std::size_t open = callers_.size(); open > 0;) {
      const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), reply_deadline_ms);
      if (count < 0 && errno == EINTR) continue;
      if (count == 0) die("a call was not answered");
      for (const epoll_event& event : std::span(events).first(must(count, "epoll_wait"))) {
        Caller& caller = callers_[event.data.fd];
        if (!receive(caller)) continue;
        if (Clock::now() < begin + duration) {
          send(caller);
        } else {
          caller.socket.reset();
          --open;
        }
      }
    }
    print(Clock::now() - begin);
  }

 private:
  void send(Caller& caller) {
    caller.id = std::to_string(next_id_++);
    caller.text = "call " + caller.id + " of the benchmark";
    const std::string body = request_body(route_, caller);
    const std::string request = caller.head + std::to_string(body.size()) + "\r\n\r\n" + body;
    caller.received.clear();
    caller.sent = Clock::now();
    write_all(caller.socket.get(), request);
  }

  // Whether the reply is complete.
  bool receive(Caller& caller) {
    if (!read_more(caller.socket.get(), caller.received)) {
      die("the connection closed before the reply to \"" + caller.text + '"');
    }
    const auto body = http_body(caller.received);
    if (!body) return false;
    latencies_.push_back(Clock::now() - caller.sent);
    if (!is_right(route_, caller, *body)) {
      die("wrong reply to \"" + caller.text + "\": " + caller.received.substr(0, 1000));
    }
    return true;
  }

  void print(Clock::duration elapsed) {
    const auto seconds = [](Clock::duration time) {
      return std::chrono::duration<double>(time).count();
    };
    std::ranges::sort(latencies_);
    const std::size_t calls = latencies_.size();
    std::printf("{\"calls\":%zu,\"seconds\":%.9f,\"p50\":%.9f,\"p99\":%.9f}\n", calls,
                seconds(elapsed), seconds(latencies_[calls / 2]),
                seconds(latencies_[calls * 99 / 100]));
  }

  Route route_;
  std::size_t next_id_;
  Fd epoll_{must(::epoll_create1(0), "epoll_create1")};
  std::vector<Caller> callers_;
  std::vector<Clock::duration> latencies_;
};

}  // namespace
}  // namespace mcpkeep::bench

int main(int argc, char** argv) {
  using namespace mcpkeep::bench;
  if (argc < 6) die("usage: bench-load PORT ROUTE MILLISECONDS FIRST_ID CALLERS [SESSION...]");
  const Route route = route_named(argv[2]);
  const std::size_t callers = number(argv[5]);
  const std::span<char*> sessions(argv + 6, argv + argc);
  if (callers == 0) die("there must be a caller");
  if (route == Route::legacy && sessions.size() != callers) die("each caller needs a session");

  Load load(route, number(argv[4]));
  for (std::size_t i = 0; i < callers; ++i) {
    load.add_caller(number(argv[1]), route == Route::legacy ? sessions[i] : "");
  }
  load.run(std::chrono::milliseconds(number(argv[3])));
}
