#include "front/mcp/response.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "mcp/versions.hpp"
#include "wire/message.hpp"

namespace mcpkeep::front {
namespace {

using namespace std::chrono_literals;

// Proxies and HTTP libraries give up on a response that is silent for minutes.
constexpr Duration longest_silence = 50s;
constexpr Duration keep_alive_interval = 25s;
constexpr std::size_t shed_beyond = mebibyte;

int status_of(std::optional<std::int64_t> code, bool is_modern) {
  if (code == wire::parse_error || code == wire::invalid_request) return 400;
  if (!is_modern) return 200;
  if (code == wire::method_not_found) return 404;
  const bool is_refusal = code == mcp::header_mismatch_code ||
                          code == mcp::missing_capability_code ||
                          code == mcp::unsupported_version_code;
  return is_refusal ? 400 : 200;
}

// A CR between a server's tokens would end the event's line. In a string it would be escaped.
std::string event(std::string message) {
  if (message.find('\r') != std::string::npos) std::ranges::replace(message, '\r', ' ');
  return std::move(message.insert(0, "event: message\ndata: ").append("\n\n"));
}

}  // namespace

class McpResponse::Way final : public mcp_server::Responder {
 public:
  explicit Way(McpResponse& response_in) : response(&response_in) {}
  ~Way() override {
    if (response == nullptr) return;
    response->way_ = nullptr;
    response->dropped_ = true;
    response->timer_.soon();
  }

  bool is_open() const override { return response != nullptr && response->is_open(); }
  void send(std::string message, Priority priority) override {
    if (response != nullptr) response->send(std::move(message), priority);
  }
  void finish(std::string reply, std::optional<std::int64_t> error_code) override {
    if (response != nullptr) response->finish(std::move(reply), error_code);
  }

  McpResponse* response;
};

McpResponse& McpResponse::begin(Clock& clock, http::Exchange& exchange, Terms terms) {
  auto response = std::make_unique<McpResponse>(clock, exchange, terms);
  McpResponse& begun = *response;
  exchange.keep(std::move(response));
  return begun;
}

McpResponse::McpResponse(Clock& clock, http::Exchange& exchange, Terms terms)
    : exchange_(exchange), terms_(terms), timer_(clock, [this] { on_timer(); }) {
  if (terms.may_stream) timer_.start(longest_silence);
}

McpResponse::~McpResponse() {
  if (way_ != nullptr) way_->response = nullptr;
  if (on_gone) on_gone(succeeded_);
  kept.reset();
}

std::unique_ptr<mcp_server::Responder> McpResponse::responder() {
  auto way = std::make_unique<Way>(*this);
  way_ = way.get();
  return way;
}

void McpResponse::stay_open() {
  is_standing_ = true;
  begin_stream();
}

void McpResponse::send(std::string message, Priority priority) {
  if (!is_open() || (priority == Priority::droppable && exchange_.unsent() > shed_beyond)) return;
  if (!is_streaming_) begin_stream();
  exchange_.send(event(std::move(message)));
}

void McpResponse::finish(std::string reply, std::optional<std::int64_t> error_code) {
  succeeded_ = !error_code;
  // A request that was cancelled gets a stream with nothing in it.
  if (!is_streaming_ && reply.empty() && terms_.is_request && terms_.may_stream) begin_stream();
  if (is_streaming_) {
    if (!reply.empty()) exchange_.send(event(std::move(reply)));
    return exchange_.end_stream();
  }
  http::Response response{reply.empty() ? 202 : status_of(error_code, terms_.is_modern),
                          std::move(reply), "application/json"};
  if (succeeded_) response.fields = std::move(fields);
  exchange_.respond(std::move(response));
}

void McpResponse::on_end_of_input() {
  input_ended_ = true;
  if (terms_.is_modern || is_standing_) finish({}, std::nullopt);
}

void McpResponse::on_shutdown() {
  if (is_standing_) return finish({}, std::nullopt);
  // The callback is copied, since calling it may destroy this response.
  if (on_stop) std::function<void()>{on_stop}();
}

void McpResponse::on_timer() {
  if (dropped_) return finish({}, std::nullopt);
  if (!is_streaming_) begin_stream();
  // The write also shows whether a legacy client has left.
  exchange_.send(":\n\n");
  timer_.start(keep_alive_interval);
}

void McpResponse::begin_stream() {
  is_streaming_ = true;
  if (!dropped_) timer_.start(keep_alive_interval);
  exchange_.begin_stream({200,
                          {},
                          "text/event-stream",
                          fields + "Cache-Control: no-cache\r\nX-Accel-Buffering: no\r\n"});
}

}  // namespace mcpkeep::front
