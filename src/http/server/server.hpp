// Accepts connections and owns them. It knows nothing of MCP. Loop thread only.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <vector>

#include "http/server/connection.hpp"
#include "os/io/listener.hpp"

namespace mcpkeep::http {

class Server : Pinned {
 public:
  // `capacity` is how many connections the limit on descriptors allows, when the servers have had
  // their share.
  Server(io::Loop& loop, const Context& context, std::vector<Fd> sockets, Handler& handler,
         std::size_t capacity);

  // Stops accepting, and calls `done` from the loop when every response owed has been written.
  void wind_down(Once<> done, Ending ending = Ending::prompt);
  // From now on each response closes its connection, so that clients come back through their load
  // balancer.
  void end_keep_alive();

 private:
  using Connections = std::map<std::uint64_t, Connection>;

  void admit(Fd socket);
  Connection& add(Connections& connections, Fd socket);
  Response refusal(bool out_of_descriptors);

  io::Loop& loop_;
  const Context& context_;
  Handler& handler_;
  std::size_t capacity_;
  std::list<io::Listener> listeners_;
  std::uint64_t last_id_ = 0;
  bool keeps_alive_ = true;
  Connections served_;
  Connections turned_away_;
  Time next_warning_ = Time::min();
  Once<> wound_down_;
  Timer check_;
};

}  // namespace mcpkeep::http
