// What `serve` has for those who run it: /metrics, /ready, the audit log and the drain.
#pragma once

#include "cli/command.hpp"
#include "front/routes.hpp"
#include "serve/audit_log.hpp"
#include "serve/drain.hpp"
#include "serve/scrapes.hpp"

namespace mcpkeep::app {

struct OperationPlan {
  std::optional<serve::AuditFile> audit_file;
  bool audits_arguments = false;
  Duration drain{};
};

struct OperationOptions {
  std::optional<std::string> audit_log;
  bool audit_arguments = false;
  std::optional<std::string> drain;

  void describe(std::vector<Option>& options);
  // The error is one of usage.
  Result<OperationPlan> plan() const;
  // Opens the audit log, if there is to be one.
  std::optional<Error> open(OperationPlan& plan) const;
};

// It must outlive the routes and the HTTP server.
class Operations : Pinned {
 public:
  Operations(runtime::Runtime& runtime, gateway::Gateway& gateway, OperationPlan plan);

  void add_routes(front::Routes& routes);
  void on_hangup();
  // True if the signal means a drain, at whose end `stop` is called. Otherwise it is to stop now.
  bool drains_on(int signal, std::optional<http::Server>& server, Once<> stop);
  // The stop has begun, whatever its cause.
  void on_stop();

 private:
  std::string own_metrics() const;

  gateway::Gateway& gateway_;
  Duration drain_limit_;
  bool is_stopping_ = false;
  std::optional<serve::AuditLog> audit_;
  serve::Scrapes scrapes_;
  std::optional<serve::Drain> drain_;
};

}  // namespace mcpkeep::app
