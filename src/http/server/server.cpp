#include "http/server/server.hpp"

#include "os/file.hpp"

namespace mcpkeep::http {
namespace {

using namespace std::chrono_literals;

// Clients past the limit get a connection of their own for the refusal, while there are few of
// them.
constexpr std::size_t most_turned_away = 16;

// Our answer fits the socket's empty buffer, but a client that is still writing may miss it.
void dismiss(const Fd& socket, const Response& response) {
  std::string bytes;
  append_head(bytes, response, {}, Persistence::close);
  static_cast<void>(write_all(socket.get(), bytes + response.body));
}

}  // namespace

Server::Server(io::Loop& loop, const Context& context, std::vector<Fd> sockets, Handler& handler,
               std::size_t capacity)
    : loop_(loop),
      context_(context),
      handler_(handler),
      capacity_(capacity),
      check_(context.clock, [this] {
        if (served_.empty() && wound_down_) wound_down_();
      }) {
  for (Fd& socket : sockets) {
    listeners_.emplace_back(
        loop, std::move(socket), [this](Fd client) { admit(std::move(client)); },
        [this](Fd client) { dismiss(client, refusal(true)); });
  }
}

void Server::end_keep_alive() {
  keeps_alive_ = false;
  for (auto& [id, connection] : served_) connection.end_keep_alive();
}

void Server::wind_down(Once<> done, Ending ending) {
  // Closing a socket resets the clients in its queue, whose requests may already have been sent.
  for (io::Listener& listener : listeners_) {
    while (ending == Ending::graceful && served_.size() < capacity_) {
      Fd client = listener.accept_now();
      if (!client) break;
      add(served_, std::move(client));
    }
  }
  listeners_.clear();
  wound_down_ = std::move(done);
  for (auto& [id, connection] : served_) connection.wind_down(ending);
  check_.soon();
}

void Server::admit(Fd socket) {
  const std::size_t limit = context_.limits.max_connections;
  if (served_.size() < std::min(limit, capacity_)) {
    Connection& added = add(served_, std::move(socket));
    if (!keeps_alive_) added.end_keep_alive();
  } else if (turned_away_.size() < most_turned_away) {
    add(turned_away_, std::move(socket)).turn_away(refusal(capacity_ < limit));
  } else {
    dismiss(socket, refusal(capacity_ < limit));
  }
}

Connection& Server::add(Connections& connections, Fd socket) {
  const auto on_closed = [this, &connections, id = ++last_id_] {
    connections.erase(id);
    if (wound_down_) check_.soon();
  };
  return connections.try_emplace(last_id_, loop_, context_, std::move(socket), handler_, on_closed)
      .first->second;
}

Response Server::refusal(bool out_of_descriptors) {
  const std::string message =
      out_of_descriptors
          ? fmt::format("mcpkeep is out of descriptors at {} connections: raise `ulimit -n`.",
                        served_.size())
          : fmt::format("mcpkeep already has {} connections (max_connections).", served_.size());
  if (context_.clock.now() >= next_warning_) {
    next_warning_ = context_.clock.now() + 10s;
    context_.log(Level::warn, "turning clients away: {}", message);
  }
  Response response = error_response(503, message);
  response.fields = "Retry-After: 1\r\n";
  return response;
}

}  // namespace mcpkeep::http
