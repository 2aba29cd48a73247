// MCP over a pair of descriptors: one message a line. Loop thread only.
#pragma once

#include <functional>

#include "mcp_server/session.hpp"
#include "os/io/loop.hpp"
#include "os/io/outbox.hpp"
#include "wire/lines.hpp"

namespace mcpkeep::front {

mcp_server::RpcError error_for(const wire::DroppedLine& line, const Limits& limits);

class McpStdio final : mcp_server::Stream, wire::LineFramer::Sink, Pinned {
 public:
  // `on_end` is called once, from the loop, when the client has gone or has had all that it will
  // get.
  McpStdio(io::Loop& loop, gateway::Gateway& gateway, mcp_server::Endpoint endpoint, Fd input,
           Fd output, std::function<void()> on_end);

  // Whether all that was to be written has been, or never can be.
  bool is_flushed() const { return outbox_.empty(); }
  // Reads no more, and ends the subscriptions in good order.
  void wind_down();

  // A line that is no message, for a reader who knows what to do with it.
  void send_aside(std::string line, Weight weight) { send(std::move(line), weight); }
  void set_process(int pid, std::string project) { session_.set_process(pid, std::move(project)); }
  // The client may still answer those that another has asked it.
  void number_questions_from(std::int64_t last) { session_.number_questions_from(last); }

 private:
  class Way;

  bool is_open() const override { return !is_broken_; }
  void send(std::string message, Weight weight) override;
  void on_line(std::string_view line) override;
  void on_dropped_line(const wire::DroppedLine& line) override;

  void on_readable();
  void flush();
  void break_off();
  void refuse(const wire::Sniffed& message, const mcp_server::RpcError& error);
  void review();

  io::Loop& loop_;
  gateway::Gateway& gateway_;
  std::function<void()> on_end_;
  bool is_broken_ = false;
  std::optional<Time> input_ended_;
  Time last_start_;  // when a server was last seen starting, after the end of input
  wire::LineFramer framer_;
  io::Outbox outbox_;
  Charge charge_;
  std::optional<io::Watch> input_;
  io::Watch output_;
  bool is_blocked_ = false;
  Timer write_;  // the messages of one turn leave in one write
  Timer review_;
  mcp_server::Parking parking_;
  mcp_server::Session session_;
};

}  // namespace mcpkeep::front
