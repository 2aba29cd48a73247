#include "front/mcp/stdio.hpp"

#include <algorithm>

namespace mcpkeep::front {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_unread_droppable = mebibyte;
constexpr Duration review_interval = 20ms;

}  // namespace

mcp_server::RpcError error_for(const wire::DroppedLine& line, const Limits& limits) {
  const bool too_long = line.cause == wire::DroppedLine::Cause::too_long;
  return {wire::invalid_request,
          fmt::format("The message of {} bytes is over the limit of {} ({}).", line.size,
                      too_long ? limits.max_message_bytes : limits.max_buffer_bytes,
                      too_long ? "max_message_bytes" : "max_buffer_bytes")};
}

class McpStdio::LineResponder final : public mcp_server::Responder {
 public:
  explicit LineResponder(McpStdio& stdio) : stdio_(stdio) {}

  bool is_open() const override { return stdio_.is_open(); }
  void send(std::string message, Priority priority) override {
    stdio_.send(std::move(message), priority);
  }
  void finish(std::string reply, std::optional<std::int64_t>) override {
    if (!reply.empty()) stdio_.send(std::move(reply), Priority::vital);
  }

 private:
  McpStdio& stdio_;
};

McpStdio::McpStdio(io::Loop& loop, gateway::Gateway& gateway, mcp_server::Endpoint endpoint,
                   Fd input, Fd output, Once<> on_end)
    : loop_(loop),
      gateway_(gateway),
      on_end_(std::move(on_end)),
      framer_(gateway.context().limits.max_message_bytes, gateway.context().budget, *this),
      charge_(gateway.context().budget),
      input_(loop, {.on_data = [this](std::string_view bytes) { framer_.feed(bytes); },
                    .on_end = [this] { on_end_of_input(); }}),
      output_(loop, {.on_written = [this] { on_written(); }, .on_broken = [this] { break_off(); }}),
      review_(loop.clock(), [this] { review(); }),
      session_(gateway, parking_, endpoint, true) {
  input_.open(std::move(input));
  output_.open(std::move(output));
  session_.set_stream(this);
}

void McpStdio::wind_down() {
  input_.close();
  session_.wind_down();
}

void McpStdio::on_end_of_input() {
  framer_.feed("\n");
  wind_down();
  input_ended_ = last_start_ = loop_.clock().now();
  review_.soon();
}

void McpStdio::on_line(std::string_view line) {
  const auto value = mcp_server::scan_message(line, gateway_.context().limits);
  if (!value) {
    wire::Sniffer sniffer;
    sniffer.feed(line);
    return refuse(sniffer.verdict(), value.error());
  }
  if (value->is_array())
    return session_.receive_batch(*value, std::make_unique<LineResponder>(*this));
  session_.receive(mcp_server::parse_incoming(*value), std::make_unique<LineResponder>(*this));
}

void McpStdio::on_dropped_line(const wire::DroppedLine& line) {
  refuse(line.message, error_for(line, gateway_.context().limits));
}

// Whoever waits for a message that cannot be read, the client or a server, gets the error.
void McpStdio::refuse(const wire::Sniffed& message, const mcp_server::RpcError& error) {
  const std::string reply = mcp_server::error_reply(message.id.view(), error.object());
  if (message.kind != wire::Message::Kind::reply) return send(reply, Priority::vital);
  session_.receive(mcp_server::parse_incoming(json::View::trusted(reply)),
                   std::make_unique<LineResponder>(*this));
}

void McpStdio::send(std::string message, Priority priority) {
  if (!is_open() ||
      (priority == Priority::droppable && output_.queued_bytes() > most_unread_droppable))
    return;
  const Context& context = gateway_.context();
  if (output_.queued_bytes() > context.limits.max_queue_bytes) {
    context.log(Level::error, "the client has left {} bytes unread (max_queue_bytes)",
                output_.queued_bytes());
    return break_off();
  }
  // Some clients end a line at a CR, which a server may have put between tokens.
  if (message.find('\r') != std::string::npos) std::ranges::replace(message, '\r', ' ');

  output_.write(std::move(message += '\n'));
  charge_.set(output_.queued_bytes());
}

void McpStdio::on_written() {
  charge_.set(output_.queued_bytes());
  if (is_flushed() && on_flushed) on_flushed();
}

void McpStdio::break_off() {
  output_.close();
  review_.soon();
  on_written();
}

// A script may write its requests and then close our stdin. Those requests get the grace period of
// a server that is run directly, counted from when the server has started.
void McpStdio::review() {
  const Time now = loop_.clock().now();
  Duration grace{};
  for (const gateway::Server& server : gateway_.servers()) {
    grace = std::max(grace, server.config().stop_grace);
    if (server.is_starting() && input_ended_ &&
        now < *input_ended_ + gateway_.context().limits.list_wait_ms)
      last_start_ = now;
  }
  if (is_open() && session_.has_open_requests() && now < last_start_ + grace)
    return review_.start(review_interval);
  if (on_end_) on_end_();
}

}  // namespace mcpkeep::front
