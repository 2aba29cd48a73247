// From our own types to the public ones.
#pragma once

#include <mcpkeep/host.hpp>

#include "base/failure.hpp"
#include "base/limits.hpp"
#include "gateway/gateway.hpp"

namespace mcpkeep::v1 {

// Gives the library access to the private members of the public classes.
struct Access {
  using QuestionState = Question::State;
  using SubscriptionState = Subscription::State;

  static ToolResult tool_result(json::View result) {
    return ToolResult(std::string(result.text()));
  }
  static Question question(std::shared_ptr<QuestionState> state) {
    return Question(std::move(state));
  }
  static auto& state_of(Subscription& subscription) { return subscription.state_; }
};

}  // namespace mcpkeep::v1

namespace mcpkeep::library {

v1::Error error_of(const Failure& failure);
v1::Error misuse(std::string message);
Failure host_is_closed();

v1::Tool tool_of(const gateway::VisibleTool& listed);
std::string function_json(std::string_view name, const mcp::Tool& tool);

v1::ServerStatus public_status_of(gateway::Server& server);

// `text` as an object. `what` begins the error's sentence.
Result<json::View, Failure> object_in(std::string_view text, std::string_view what,
                                      const Limits& limits);

}  // namespace mcpkeep::library
