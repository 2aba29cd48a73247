// A call of a tool by the gateway's plain caller.
#pragma once

#include "gateway/call.hpp"

namespace mcpkeep::gateway {

class ToolCall : public Call {
 public:
  using Call::Call;

  // `arguments` is an object, or absent. It is copied.
  void start(Server& server, std::string_view tool, Spelling spelling, json::View arguments,
             Done done) {
    Call::start(server.link(),
                {.name = tool,
                 .spelling = spelling,
                 .arguments = arguments ? arguments : json::View::trusted("{}")},
                std::move(done));
  }
};

}  // namespace mcpkeep::gateway
