// How a server's requests and notifications reach a client.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "json/view.hpp"
#include "wire/message.hpp"

namespace mcpkeep::mcp {

// A client's answer to a server's request.
struct Answer {
  bool is_error = false;
  json::Text value;  // the result, or the error object

  static Answer refusal(int code, std::string_view message) {
    return {true, json::Text::trusted(wire::error_object(code, message))};
  }
  bool operator==(const Answer&) const = default;
};

// A request that a client has yet to answer. Destroying this cancels the request.
class OpenQuestion {
 public:
  virtual ~OpenQuestion() = default;
};

// Called at most once, never before `ask` has returned. It may destroy the OpenQuestion.
using OnAnswer = std::function<void(const Answer&)>;

class BackChannel {
 public:
  // Returns false if this channel does not carry the notification.
  virtual bool notify(std::string_view method, json::View params) = 0;
  // Returns null if the client cannot be asked through this channel.
  virtual std::unique_ptr<OpenQuestion> ask(std::string_view method, json::View params,
                                            OnAnswer on_answer) = 0;

 protected:
  ~BackChannel() = default;
};

}  // namespace mcpkeep::mcp
