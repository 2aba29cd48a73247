#include "commands/serve/operations.hpp"

#include "cli/option_values.hpp"
#include "os/io/signals.hpp"
#include "serve/metrics.hpp"

namespace mcpkeep::app {
namespace {

// `timeout` and `npm run` deliver one signal twice.
constexpr Duration echo_of_signal{1000};

}  // namespace

void OperationOptions::describe(std::vector<Option>& options) {
  options.push_back({"--audit-log", "FILE", &audit_log,
                     "Append a JSON line for each tool call. SIGHUP reopens the file"});
  options.push_back({"--audit-arguments", "", &audit_arguments,
                     "Put each call's arguments in the audit log, whatever secrets they hold"});
  options.push_back({"--drain", "SECONDS", &drain,
                     "On SIGTERM, answer 503 on /ready and give open calls this long to finish"});
}

Result<OperationPlan> OperationOptions::plan() const {
  if (audit_arguments && !audit_log) return Error{"--audit-arguments needs --audit-log FILE"};
  const auto seconds = whole_number("--drain", drain.value_or("0"), 0, 86'400);
  if (!seconds) return seconds.error();
  return OperationPlan{std::nullopt, audit_arguments, std::chrono::seconds(*seconds)};
}

std::optional<Error> OperationOptions::open(OperationPlan& plan) const {
  if (!audit_log) return std::nullopt;
  auto file = serve::AuditFile::open(*audit_log);
  if (!file) return file.error();
  plan.audit_file = std::move(*file);
  return std::nullopt;
}

Operations::Operations(runtime::Runtime& runtime, gateway::Gateway& gateway, OperationPlan plan)
    : gateway_(gateway),
      drain_limit_(plan.drain),
      scrapes_(runtime, gateway, [this] { return own_metrics(); }) {
  if (plan.audit_file)
    audit_.emplace(runtime.loop(), gateway, std::move(*plan.audit_file), plan.audits_arguments);
}

void Operations::add_routes(front::Routes& routes) {
  using enum front::Route::Access;
  routes.add({"GET", "/metrics", key,
              [this](const http::Request&, gateway::Caller& caller, http::Exchange& exchange) {
                scrapes_.answer(caller, exchange);
              }});
  routes.add({"GET", "/ready", anyone,
              [this](const http::Request&, gateway::Caller&, http::Exchange& exchange) {
                exchange.respond(drain_ || is_stopping_
                                     ? http::error_response(503, "mcpkeep is about to stop.")
                                     : http::Response{200, R"({"status":"ok"})"});
              }});
}

void Operations::on_hangup() {
  if (audit_) audit_->reopen();
}

bool Operations::drains_on(int signal, std::optional<http::Server>& server, Once<> stop) {
  if (signal != io::terminate_signal || !server || is_stopping_ || drain_limit_ == Duration::zero())
    return false;
  const Context& context = gateway_.context();
  if (drain_) return context.clock.now() - drain_->began() < echo_of_signal;
  context.log(Level::info, "draining on SIGTERM, for at most {}", duration_text(drain_limit_));
  drain_.emplace(gateway_, *server, drain_limit_, std::move(stop));
  return true;
}

void Operations::on_stop() {
  is_stopping_ = true;
  drain_.reset();
}

std::string Operations::own_metrics() const {
  std::string text =
      serve::one_metric("mcpkeep_draining", "gauge", "1 during the drain, else 0.", drain_ ? 1 : 0);
  if (!audit_) return text;
  return text + serve::one_metric("mcpkeep_audit_lost_lines_total", "counter",
                                  "Calls that are missing from the audit log.", audit_->lost());
}

}  // namespace mcpkeep::app
