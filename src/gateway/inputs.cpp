#include "gateway/inputs.hpp"

#include "base/text.hpp"
#include "json/write.hpp"

namespace mcpkeep::gateway {

Inputs::Inputs(Clock& clock, std::optional<Duration> timeout, Done done)
    : done_(std::move(done)), deadline_(clock, [this] { done_({}); }) {
  if (timeout) deadline_.start(*timeout);
}

bool Inputs::ask(mcp::BackChannel& channel, std::string key, std::string_view method,
                 json::View params) {
  auto question =
      channel.ask(method, params, [this, key = std::move(key)](const mcp::Answer& answer) {
        answers_.emplace_back(key, answer);
        if (answers_.size() == asked_.size()) done_(std::exchange(answers_, {}));
      });
  if (!question) return false;
  asked_.push_back(std::move(question));
  return true;
}

Result<std::string> input_responses(const Inputs::Answers& answers) {
  if (answers.empty()) return Error{"the client did not answer in time"};
  json::Writer out;
  out.begin_object();
  for (const auto& [key, answer] : answers) {
    if (answer.is_error) {
      return Error{"the client refused: " +
                   shortened(answer.value.view()["message"].string(), 400)};
    }
    out.key(key).value(answer.value.view());
  }
  return out.end_object().take();
}

}  // namespace mcpkeep::gateway
