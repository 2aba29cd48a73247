// What an HTTP server needs from the code that answers its requests.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "http/server/request.hpp"
#include "http/server/response.hpp"

namespace mcpkeep::http {

// Work on one request that goes on after its handler has returned.
class Pending {
 public:
  // The response has been given, or the connection has gone.
  virtual ~Pending() = default;
  // The client has stopped writing. It may or may not still be reading.
  virtual void on_end_of_input() {}
  // The server is stopping: a response that has no end of its own should end now.
  virtual void on_shutdown() {}
};

// Carries one request's response to its client.
class Exchange {
 public:
  // Gives the exchange the work that will respond.
  virtual void keep(std::unique_ptr<Pending> pending) = 0;
  // Once for each request. It destroys what was kept.
  virtual void respond(Response response) = 0;

  // Instead of that, a response in pieces. The head's body is not used.
  virtual void begin_stream(const Response& head) = 0;
  virtual void send(std::string piece) = 0;
  // The bytes that the client has yet to take. Past max_queue_bytes it is disconnected.
  virtual std::size_t unsent() const = 0;
  // It destroys what was kept.
  virtual void end_stream() = 0;

 protected:
  ~Exchange() = default;
};

class Handler {
 public:
  struct Screening {
    std::optional<Response> refusal;
    std::string fields;  // for whatever response the request gets, as in Response
  };

  // Sees the head before any of the body is read.
  virtual Screening screen(const Request& head) = 0;
  // The request is valid during this call only.
  virtual void handle(const Request& request, Exchange& exchange) = 0;

 protected:
  ~Handler() = default;
};

}  // namespace mcpkeep::http
