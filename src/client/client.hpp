// One run of a server, from its start to its end: opens the connection, learns the catalog, and
// keeps that current. It does no I/O. Loop thread only.
#pragma once

#include <cstdint>
#include <optional>

#include "client/connection.hpp"
#include "client/handshake.hpp"
#include "client/listing.hpp"
#include "mcp/catalog.hpp"

namespace mcpkeep::client {

class Client final : Connection::Listener, Pinned {
 public:
  // Only `on_ended` may destroy the client.
  class Listener {
   public:
    // The first catalog means that calls can start. Later ones follow `list_changed`; a refresh
    // that failed gives none.
    virtual void on_listed(std::optional<mcp::Catalog> catalog) = 0;
    // The start failed or the server died: at most once, and never after `stop`. Open calls then
    // fail with `failure`, so this can add what happens next.
    virtual void on_failed(Failure& failure) = 0;
    // The process has ended, and `how` holds its status and last words. Always the last event.
    virtual void on_ended(const Failure& how) = 0;

   protected:
    ~Listener() = default;
  };

  struct Options {
    Opening opening;
    Duration startup_timeout{};   // for the spawn, the handshake and the first page of tools
    bool strict_listing = false;  // forgives no missing or malformed page
    Connection::Options connection;
  };

  Client(const Context& context, Options options, Dial dial, Listener& listener);
  ~Client();

  // For calls, once there has been a catalog.
  Connection& connection() { return *connection_; }
  const Connection& connection() const { return *connection_; }

  // Lists the tools again. One refresh runs at a time, with a gap after each.
  void refresh();
  // The catalog reflects every change announced so far when these two are equal.
  std::uint64_t changes_announced() const { return changes_announced_; }
  std::uint64_t changes_listed() const { return changes_listed_; }

  // Fails the open calls with `failure` and ends the server.
  void stop(const Failure& failure);

  // Whether the first process exited on reading the probe, and a second was started without it.
  bool probe_was_fatal() const { return probe_was_fatal_; }
  // Whether a server that had timed out at its start answered once its stdin was closed.
  bool answered_only_at_end() const { return answered_only_at_end_; }

 private:
  enum class State { opening, reopening, listing, ready, stopping, ended };

  void on_notification(json::View method, json::View params) override;
  void on_unmatched_reply(const wire::Message& reply) override;
  void on_closed(Failure& failure) override;

  void open(Opening opening);
  void on_greeting(Result<mcp::Greeting, Failure> greeting);
  void listen();
  void list();
  void on_list(Result<mcp::ToolList, Failure> list);
  void on_startup_deadline();
  void on_step();
  void fail_start(Failure failure);
  void drop_own_calls();
  Stage stage() const;

  const Context& context_;
  Options options_;
  Dial dial_;
  Listener& listener_;
  State state_ = State::opening;
  Time started_;
  std::optional<Connection> connection_;
  std::optional<Handshake> handshake_;
  std::optional<Listing> listing_;
  Call subscription_;
  mcp::Greeting greeting_;
  std::optional<Failure> ending_;
  std::uint64_t changes_announced_ = 0;
  std::uint64_t changes_being_listed_ = 0;
  std::uint64_t changes_listed_ = 0;
  bool probe_was_fatal_ = false;
  bool timed_out_ = false;
  bool answered_only_at_end_ = false;
  Timer startup_deadline_;
  Timer refresh_gap_;
  Timer resubscribe_;
  Timer step_;  // leaves the connection's callback before the connection is replaced or destroyed
};

}  // namespace mcpkeep::client
