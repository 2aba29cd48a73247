// What we have asked a running server to tell us of: changes to its lists, updates of resources,
// and its log. It hides how each era asks for them.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <set>
#include <string>

#include "client/connection.hpp"
#include "mcp/capabilities.hpp"
#include "mcp/catalog.hpp"

namespace mcpkeep::client {

class Interests : Pinned {
 public:
  // Whether the caller's own request is forwarded to the server, so that we need not send one. Only
  // a legacy server gets such requests.
  enum class SentByCaller { no, yes };

  // `on_gap` is called when announcements may have been missed.
  Interests(const Context& context, Connection& connection, const mcp::Greeting& greeting,
            std::function<void()> on_gap);

  void subscribe(const std::string& uri, SentByCaller is_sent);
  void unsubscribe(const std::string& uri, SentByCaller is_sent);
  void set_log_level(mcp::LogLevel level);

  // Writes what has been held back to be sent together, so that a call can follow it.
  void flush();
  // Tells the server all of it again.
  void restate();

 private:
  void listen();
  void tell(std::string_view method, std::string_view key, std::string_view value);

  const Context& context_;
  Connection& connection_;
  const mcp::Greeting& greeting_;
  std::function<void()> on_gap_;
  std::set<std::string> uris_;
  std::optional<mcp::LogLevel> level_;
  std::list<Call> requests_;  // open ones, whose replies are ignored
  std::list<Call> listen_;    // one, or two while it is being replaced
  int broken_listens_ = 0;
  Timer changed_;
  Timer listen_again_;
};

}  // namespace mcpkeep::client
