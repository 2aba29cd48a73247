// The check of one server, from a fresh process to its end. Loop thread only.
#pragma once

#include <optional>
#include <unordered_set>

#include "base/once.hpp"
#include "client/client.hpp"
#include "commands/check/result.hpp"
#include "runtime/runtime.hpp"

namespace mcpkeep::app {

class ServerCheck final : client::Client::Listener, Pinned {
 public:
  // The time that the whole run has.
  struct TimeLimit {
    Duration length;
    Time end;
  };

  // `done` is called from the loop once the result is final. `expected` must outlive this object.
  ServerCheck(runtime::Runtime& runtime, config::Server server, const Expectations& expected,
              TimeLimit time_limit, Once<> done);

  // Fails the check, unless it is only waiting for its server to end.
  void interrupt(int signal);

  bool finished() const { return state_ == State::finished; }
  const CheckResult& result() const { return result_; }
  const std::optional<Fault>& fault() const { return fault_; }
  // Nothing, unless the server got as far as listing its tools.
  const std::optional<mcp::Catalog>& catalog() const { return catalog_; }
  // For stderr: what was changed on the disk, or empty.
  const std::string& notice() const { return notice_; }

 private:
  enum class State { waiting, starting, settling, calling, stopping, finished };

  void on_listed(std::optional<mcp::Catalog> catalog) override;
  bool on_request(const wire::Message& request) override;
  void on_failed(Failure& failure) override;
  void on_ended(const Failure& how) override;

  void on_step();
  void start();
  void evaluate_tools();
  void call_next();
  void send(const Expectations::Call& call, json::View request_state, int round);
  void stop(std::optional<Fault> fault);
  void apply_snapshot(const std::string& path);
  void finish();
  void blame_time_limit(Failure& failure) const;
  Duration time_left() const;
  std::int64_t next_id();

  runtime::Runtime& runtime_;
  Context context_;
  config::Server server_;
  const Expectations& expected_;
  TimeLimit time_limit_;
  Once<> done_;
  State state_ = State::waiting;
  Time started_;
  std::optional<mcp::Catalog> catalog_;
  std::optional<Fault> fault_;
  CheckResult result_;
  std::string notice_;
  std::size_t calls_made_ = 0;
  std::unordered_set<std::int64_t> ids_;
  Timer step_;
  std::optional<client::Client> client_;
  client::Call call_;  // after the client, so that it is abandoned first
};

}  // namespace mcpkeep::app
