#include "front/mcp/stdio.hpp"

#include <algorithm>

namespace mcpkeep::front {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_unread_chatter = mebibyte;
constexpr Duration review_interval = 20ms;

}  // namespace

mcp_server::RpcError error_for(const wire::DroppedLine& line, const Limits& limits) {
  const bool too_long = line.cause == wire::DroppedLine::Cause::too_long;
  return {wire::invalid_request,
          fmt::format("The message of {} bytes is over the limit of {} ({}).", line.size,
                      too_long ? limits.max_message_bytes : limits.max_buffer_bytes,
                      too_long ? "max_message_bytes" : "max_buffer_bytes")};
}

class McpStdio::Way final : public mcp_server::Responder {
 public:
  explicit Way(McpStdio& stdio) : stdio_(stdio) {}

  bool is_open() const override { return stdio_.is_open(); }
  void send(std::string message, Weight weight) override {
    stdio_.send(std::move(message), weight);
  }
  void finish(std::string reply, std::optional<std::int64_t>) override {
    if (!reply.empty()) stdio_.send(std::move(reply), Weight::vital);
  }

 private:
  McpStdio& stdio_;
};

McpStdio::McpStdio(io::Loop& loop, gateway::Gateway& gateway, mcp_server::Endpoint endpoint,
                   Fd input, Fd output, std::function<void()> on_end)
    : loop_(loop),
      gateway_(gateway),
      on_end_(std::move(on_end)),
      framer_(gateway.context().limits.max_message_bytes, gateway.context().budget, *this),
      charge_(gateway.context().budget),
      input_(std::in_place, loop, std::move(input), [this] { on_readable(); }),
      output_(loop, std::move(output), nullptr, [this] { flush(); }),
      write_(loop.clock(), [this] { flush(); }),
      review_(loop.clock(), [this] { review(); }),
      session_(gateway, parking_, endpoint, true) {
  session_.set_stream(this);
  input_->wait_readable();
}

void McpStdio::wind_down() {
  input_.reset();
  session_.wind_down();
}

void McpStdio::on_readable() {
  if (const auto bytes = loop_.read(input_->fd())) {
    input_->wait_readable();
    return framer_.feed(*bytes);
  }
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
  if (value->is_array()) return session_.receive_batch(*value, std::make_unique<Way>(*this));
  session_.receive(mcp_server::take_apart(*value), std::make_unique<Way>(*this));
}

void McpStdio::on_dropped_line(const wire::DroppedLine& line) {
  refuse(line.message, error_for(line, gateway_.context().limits));
}

// Whoever waits for a message that cannot be read, the client or a server, gets the error.
void McpStdio::refuse(const wire::Sniffed& message, const mcp_server::RpcError& error) {
  const std::string reply = mcp_server::error_reply(message.id.view(), error.object());
  if (message.kind != wire::Message::Kind::reply) return send(reply, Weight::vital);
  session_.receive(mcp_server::take_apart(json::View::trusted(reply)),
                   std::make_unique<Way>(*this));
}

void McpStdio::send(std::string message, Weight weight) {
  if (is_broken_ || (weight == Weight::sheddable && outbox_.held() > most_unread_chatter)) return;
  const Context& context = gateway_.context();
  if (outbox_.held() > context.limits.max_queue_bytes) {
    context.log(Level::error, "the client has left {} bytes unread (max_queue_bytes)",
                outbox_.held());
    return break_off();
  }
  // Some clients end a line at a CR, which a server may have put between tokens.
  if (message.find('\r') != std::string::npos) std::ranges::replace(message, '\r', ' ');

  outbox_.push(std::move(message += '\n'));
  charge_.set(outbox_.held());
  if (!is_blocked_) write_.soon();
}

void McpStdio::flush() {
  write_.stop();
  const io::Outbox::Flush flushed = outbox_.flush(output_.fd());
  is_blocked_ = flushed == io::Outbox::Flush::blocked;
  charge_.set(outbox_.held());
  if (is_blocked_) output_.wait_writable();
  if (flushed == io::Outbox::Flush::broken) break_off();
}

void McpStdio::break_off() {
  is_broken_ = true;
  outbox_.clear();
  charge_.set(0);
  review_.soon();
}

// A script may write its requests and close. They get the time that a server run directly would,
// counted from when it has started.
void McpStdio::review() {
  const Time now = loop_.clock().now();
  Duration grace{};
  for (const gateway::Server& server : gateway_.servers()) {
    grace = std::max(grace, server.config().stop_grace);
    const bool is_starting =
        server.group() != nullptr &&
        std::ranges::count(server.group()->instances(), pool::Instance::State::starting,
                           &pool::Instance::state) > 0;
    if (is_starting && input_ended_ && now < *input_ended_ + gateway_.context().limits.list_wait_ms)
      last_start_ = now;
  }
  if (!is_broken_ && session_.has_open_requests() && now < last_start_ + grace)
    return review_.start(review_interval);
  if (on_end_) std::exchange(on_end_, nullptr)();
}

}  // namespace mcpkeep::front
