// How messages reach an MCP client, over any transport.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mcpkeep::mcp_server {

// Carries messages that are no reply. Nothing here calls back.
class MessageSink {
 public:
  enum class Priority {
    droppable,  // progress and logs, which a client that is behind does not get
    vital,
  };

  virtual bool is_open() const = 0;
  virtual void send(std::string message, Priority priority) = 0;

 protected:
  ~MessageSink() = default;
};

// For one request: what belongs to it, and then its reply.
class Responder : public MessageSink {
 public:
  virtual ~Responder() = default;
  // It is the last call on a responder. `reply` is empty if there is none. It may destroy a session
  // that exists for this request alone.
  virtual void finish(std::string reply, std::optional<std::int64_t> error_code) = 0;
};

}  // namespace mcpkeep::mcp_server
