// One client's place at one server. It outlives processes, and may move between them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/pinned.hpp"
#include "client/owners.hpp"
#include "config/config.hpp"
#include "json/view.hpp"
#include "mcp/capabilities.hpp"

namespace mcpkeep::pool {

// A client's answer to a server's request.
struct Answer {
  bool is_error = false;
  json::Text value;  // the result, or the error object

  static Answer refusal(int code, std::string_view message);
  bool operator==(const Answer&) const = default;
};

// A question that is with a client. Destroying it takes the question back.
class Asking {
 public:
  virtual ~Asking() = default;
};

// Called at most once, never before `ask` has returned. It may destroy the Asking.
using Answered = std::function<void(const Answer&)>;

// The way back to a client.
class Channel {
 public:
  // False if the client is not to be told this way.
  virtual bool notify(std::string_view method, json::View params) = 0;
  // Null if it cannot be asked this way.
  virtual std::unique_ptr<Asking> ask(std::string_view method, json::View params,
                                      Answered answered) = 0;

 protected:
  ~Channel() = default;
};

// What decides which processes a client can share. A legacy server is told it once, at its start.
struct Profile {
  mcp::Abilities abilities;
  // A server of both eras can put its questions to a legacy client only in that era.
  bool prefers_legacy = false;
  std::string account;  // its API key, if it has one

  bool operator==(const Profile&) const = default;
};

// How `ps` names a client.
struct ClientLabel {
  std::string agent;    // the name in its clientInfo
  int pid = 0;          // of the program that runs its `mcpkeep stdio`, if it has one
  std::string project;  // that one's working directory
};

// What a client has said about itself, for all its guests.
struct ClientTraits {
  Profile profile;
  ClientLabel label;
  // The pool gives it. A client that falls back from one era to the other keeps it.
  client::OwnerId number = 0;
  bool is_one_request = false;  // a modern one over HTTP: its client may be there after it has gone
  bool is_known = false;    // a session or a stream: its next request can be told from a stranger's
  bool is_present = false;  // on stdio, or with a stream open
  bool has_session = false;  // a legacy one, for which a server may keep state
  bool hears_logs = false;
  std::optional<mcp::LogLevel> log_level;  // without it, a client that hears logs hears all
  std::optional<Answer> roots;             // once it has been asked
};

class Instance;

class Binding : public Channel, Pinned {
 public:
  explicit Binding(ClientTraits& client_traits) : traits(client_traits) {}

  // The entry's catalog, or the entry, is another.
  virtual void on_catalog() = 0;
  // The server as this client's own config has it.
  virtual const config::Server& config() const = 0;

  client::OwnerId id() const { return id_; }
  Instance* instance() const { return instance_; }
  // Whether it has a call for the present process, or has had one.
  bool has_called() const { return has_called_; }
  // From now on it may have state in that process.
  void on_call_sent() { has_state_ = has_called_; }
  // Whether its calls must go to that process, and to no replica.
  bool is_bound() const { return is_bound_ || !subscriptions_.empty(); }
  const std::set<std::string>& subscriptions() const { return subscriptions_; }

  // Leaves its entry for another family's, or for none. Its open calls there can still ask it.
  void unassign();
  void drop_subscriptions() { subscriptions_.clear(); }

  ClientTraits& traits;

 protected:
  // Leaves its entry.
  ~Binding();

 private:
  friend class ClientRouter;
  friend class ServerGroup;

  client::OwnerId id_ = 0;
  Instance* instance_ = nullptr;
  bool has_called_ = false;
  bool has_state_ = false;
  bool is_bound_ = false;
  std::shared_ptr<Binding*> self_;  // for entries that it has left, which must know if it is gone
  std::set<std::string> subscriptions_;
};

}  // namespace mcpkeep::pool
