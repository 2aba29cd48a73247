// The broker: one tool through which a model reaches every server. Loop thread only.
#pragma once

#include "gateway/survey.hpp"
#include "gateway/tool_call.hpp"

namespace mcpkeep::gateway {

const mcp::Tool& broker_tool();

// One call of that tool, with the contract of a ToolCall.
class BrokerCall : Pinned {
 public:
  explicit BrokerCall(Gateway& gateway)
      : gateway_(gateway), call_(gateway.context()), survey_(gateway.context()) {}

  void start(json::View arguments, ToolCall::Done done);
  void cancel(std::string_view why) { call_.cancel(why); }

 private:
  void list_servers();
  void list_tools(Server& server);
  void call(Server& server, json::View tool, json::View arguments);
  void answer(std::string_view text);
  void refuse(std::string reason);

  Gateway& gateway_;
  ToolCall::Done done_;
  ToolCall call_;
  Survey survey_;
};

}  // namespace mcpkeep::gateway
