#include "gateway/record.hpp"

#include <utility>

#include "base/text.hpp"
#include "gateway/gateway.hpp"
#include "json/write.hpp"

namespace mcpkeep::gateway {
namespace {

// A caller chooses these, and must not be able to fill the audit log with one line.
constexpr std::size_t longest_recorded_name = 256;

std::string traceparent_of(const RecordedRequest& request) {
  const json::View own = request.params["_meta"]["traceparent"];
  if (own || request.trace.empty()) return own.string();
  const std::string object = fmt::format("{{{}}}", request.trace);
  return json::View::trusted(object)["traceparent"].string();
}

}  // namespace

void Record::begin(Caller& caller, const RecordedRequest& request) {
  Gateway& gateway = caller.gateway();
  caller_ = &caller;
  server_ = request.server;
  is_tool_call_ = request.tool.has_value();
  began_ = gateway.traffic.last_began = gateway.context().clock.now();
  ++gateway.traffic.open;
  if (!is_tool_call_ || !gateway.traffic.audit) return;
  details_ = {shortened(*request.tool, longest_recorded_name),
              shortened(traceparent_of(request), longest_recorded_name)};
  if (gateway.traffic.audits_arguments)
    details_->arguments =
        json::Text(request.arguments ? request.arguments : request.params["arguments"]);
}

void Record::rename(std::string_view tool) {
  if (details_) details_->tool = shortened(tool, longest_recorded_name);
}

void Record::end(const client::Outcome& outcome) {
  if (!outcome) return end(outcome.error().kind, outcome.error().may_have_run);
  if (!is_tool_call_) return withdraw();
  const auto [is_error, type] = json::pick(*outcome, {"isError", "resultType"}).values;
  if (is_error.is_true()) return end(FailureKind::tool_error, true);
  end(std::nullopt, true, type.equals("input_required") ? "input_required" : "ok");
}

void Record::end(std::optional<FailureKind> failure, bool may_have_run, std::string_view outcome) {
  if (caller_ == nullptr) return;
  const Gateway& gateway = caller_->gateway();
  const auto took = std::chrono::floor<Microseconds>(gateway.context().clock.now() - began_);
  if (is_tool_call_ && server_ != nullptr) server_->stats().add(took, failure);
  if (details_ && gateway.traffic.audit) {
    gateway.traffic.audit({*caller_, server_, details_->tool, failure ? name_of(*failure) : outcome,
                           may_have_run, took, details_->traceparent, details_->arguments.view()});
  }
  withdraw();
}

void Record::withdraw() {
  if (caller_ != nullptr) --std::exchange(caller_, nullptr)->gateway().traffic.open;
  details_.reset();
}

void record_refusal(Caller& caller, const RecordedRequest& request, FailureKind kind) {
  Record record;
  record.begin(caller, request);
  record.end(kind, false);
}

}  // namespace mcpkeep::gateway
