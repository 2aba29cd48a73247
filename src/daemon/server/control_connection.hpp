// One connection to a desk, and its one request. Loop thread only.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "daemon/protocol.hpp"
#include "os/io/loop.hpp"
#include "os/io/outbox.hpp"
#include "wire/lines.hpp"

namespace mcpkeep::daemon {

class ControlServer;

// Work on a request that goes on after its handler has returned. It is destroyed when the visit
// ends, which is never inside one of its own calls to the visit.
class ControlHandler : Pinned {
 public:
  virtual ~ControlHandler() = default;
  // A further line from the visitor.
  virtual void on_message(json::View) {}
  virtual void on_shutdown() {}
  virtual bool is_flushed() const { return true; }
};

class ControlConnection final : wire::LineFramer::Sink, Pinned {
 public:
  ControlConnection(ControlServer& control_server, Fd socket);

  ControlServer& control_server() const { return control_server_; }

  template <typename Kind, typename... Arguments>
  Kind& begin(Arguments&&... arguments) {
    auto handler = std::make_unique<Kind>(*this, std::forward<Arguments>(arguments)...);
    Kind& begun = *handler;
    handler_ = std::move(handler);
    return begun;
  }

  void send(std::string line);
  std::size_t unsent() const { return outbox_.held(); }
  // Sends the last line, with these members beside "done". The visit ends once that is written.
  void finish(std::string_view members = {});
  void refuse(std::string_view error);

  // For an errand that goes on through these, and then calls `end`: sends them with the last line,
  // and closes the socket. False if the visitor has gone.
  bool hand_over(std::string_view members, const std::array<int, 2>& descriptors);
  void end() { ending_.soon(); }

  void on_shutdown();
  bool is_flushed() const { return outbox_.empty() && (!handler_ || handler_->is_flushed()); }

 private:
  void on_line(std::string_view line) override;
  void on_dropped_line(const wire::DroppedLine& line) override;
  void on_readable();
  void flush();

  ControlServer& control_server_;
  bool has_request_ = false;
  bool is_finished_ = false;
  wire::LineFramer framer_;
  io::Outbox outbox_;
  std::optional<io::Watch> socket_;
  Timer ending_;
  std::unique_ptr<ControlHandler> handler_;
};

}  // namespace mcpkeep::daemon
