// The check of one server, from a fresh process to its end. Loop thread only.
#pragma once

#include <optional>
#include <unordered_set>

#include "base/once.hpp"
#include "client/client.hpp"
#include "commands/check/verdict.hpp"
#include "runtime/runtime.hpp"

namespace mcpkeep::app {

class Examination final : client::Client::Listener, Pinned {
 public:
  // The time that the whole run has.
  struct Allowance {
    Duration length;
    Time end;
  };

  // `done` is called from the loop once the result is final. `expected` must outlive this object.
  Examination(runtime::Runtime& host, config::Server server, const Expectations& expected,
              Allowance allowance, Once<> done);

  // Fails the check, unless it is only waiting for its server to end.
  void interrupt(int signal);

  bool finished() const { return state_ == State::finished; }
  const Verdict& verdict() const { return verdict_; }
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
  void judge();
  void call_next();
  void send(const Expectations::Call& call, json::View request_state, int round);
  void stop(std::optional<Fault> fault);
  void hold_to_snapshot(const std::string& path);
  void finish();
  void name_allowance(Failure& failure) const;
  Duration time_left() const;
  std::int64_t next_id();

  runtime::Runtime& host_;
  Context context_;
  config::Server server_;
  const Expectations& expected_;
  Allowance allowance_;
  Once<> done_;
  State state_ = State::waiting;
  Time started_;
  std::optional<mcp::Catalog> catalog_;
  std::optional<Fault> fault_;
  Verdict verdict_;
  std::string notice_;
  std::size_t calls_made_ = 0;
  std::unordered_set<std::int64_t> ids_;
  Timer step_;
  std::optional<client::Client> client_;
  client::Call call_;  // after the client, so that it is abandoned first
};

}  // namespace mcpkeep::app
