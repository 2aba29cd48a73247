// The HTTP response to one MCP message, or a session's GET stream: plain JSON, unless something
// must go before the reply, and then an event stream. Loop thread only.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/clock.hpp"
#include "http/server/handler.hpp"
#include "mcp_server/responder.hpp"

namespace mcpkeep::front {

// Its connection owns it, so it may be destroyed before or after the handler that answers it.
class McpResponse final : public http::Pending, public mcp_server::MessageSink, Pinned {
 public:
  struct Terms {
    bool may_stream;
    bool is_modern;   // errors have HTTP statuses, and a client that leaves has cancelled
    bool is_request;  // otherwise, having no reply is a 202
  };

  static McpResponse& begin(Clock& clock, http::Exchange& exchange, Terms terms);
  McpResponse(Clock& clock, http::Exchange& exchange, Terms terms);
  ~McpResponse() override;

  // A request is answered through this. If the responder is destroyed first, the response ends with
  // no reply.
  std::unique_ptr<mcp_server::Responder> responder();
  // For a GET, which has no reply.
  void stay_open();
  // It destroys the response.
  void finish(std::string reply, std::optional<std::int64_t> error_code);

  bool is_open() const override { return terms_.may_stream && !input_ended_; }
  void send(std::string message, Priority priority) override;

  std::string fields;                           // for the head of a response that is no error
  std::function<void(bool succeeded)> on_gone;  // from the destructor
  std::function<void()> on_stop;                // the server is stopping
  std::shared_ptr<void> kept;                   // whatever is to live exactly as long

 private:
  class Way;

  void on_end_of_input() override;
  void on_shutdown() override;
  void on_timer();
  void begin_stream();

  http::Exchange& exchange_;
  Terms terms_;
  Way* way_ = nullptr;
  bool is_standing_ = false;
  bool is_streaming_ = false;
  bool input_ended_ = false;
  bool dropped_ = false;
  bool succeeded_ = false;
  Timer timer_;
};

}  // namespace mcpkeep::front
