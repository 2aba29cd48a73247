// Questions that a call puts to its own client, and waits for together. Loop thread only.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "base/once.hpp"
#include "base/result.hpp"
#include "mcp/back_channel.hpp"

namespace mcpkeep::gateway {

class Inputs : Pinned {
 public:
  using Answers = std::vector<std::pair<std::string, mcp::Answer>>;  // by key
  // Gets all the answers, or none if the time has run out. It may destroy this.
  using Done = Once<const Answers&>;

  Inputs(Clock& clock, std::optional<Duration> timeout, Done done);

  // False if the client cannot be asked.
  bool ask(mcp::BackChannel& channel, std::string key, std::string_view method, json::View params);

 private:
  Done done_;
  Answers answers_;
  std::vector<std::unique_ptr<mcp::OpenQuestion>> asked_;
  Timer deadline_;
};

// The `inputResponses` of a retry. It fails if an answer is an error, which the protocol cannot
// pass on.
Result<std::string> input_responses(const Inputs::Answers& answers);

}  // namespace mcpkeep::gateway
