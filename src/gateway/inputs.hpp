// Questions that a call puts to its own client, and waits for together. Loop thread only.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "base/result.hpp"
#include "pool/binding.hpp"

namespace mcpkeep::gateway {

class Inputs : Pinned {
 public:
  using Answers = std::vector<std::pair<std::string, pool::Answer>>;  // by key
  // Gets all the answers, or none if the time has run out. It may destroy this.
  using Done = std::function<void(const Answers&)>;

  Inputs(Clock& clock, std::optional<Duration> patience, Done done);

  // False if the client cannot be asked.
  bool ask(pool::Channel& channel, std::string key, std::string_view method, json::View params);

 private:
  void finish(const Answers& answers) { std::exchange(done_, nullptr)(answers); }

  Done done_;
  Answers answers_;
  std::vector<std::unique_ptr<pool::Asking>> asked_;
  Timer deadline_;
};

// The `inputResponses` of a retry. There is no place in it for an error.
Result<std::string> input_responses(const Inputs::Answers& answers);

}  // namespace mcpkeep::gateway
