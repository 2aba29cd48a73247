#include "http/server/server.hpp"

#include <cerrno>

#include "os/file.hpp"
#include "os/io/sockets.hpp"

namespace mcpkeep::http {
namespace {

using namespace std::chrono_literals;

constexpr int accepts_per_turn = 16;
constexpr Duration accept_retry = 100ms;
// Clients past the limit are answered in good order while there are few of them.
constexpr std::size_t most_turned_away = 16;

// Our answer fits the socket's empty buffer, but a client that is still writing may miss it.
void dismiss(const Fd& socket, const Response& response) {
  std::string bytes;
  append_head(bytes, response, {}, Persistence::close);
  static_cast<void>(write_all(socket.get(), bytes + response.body));
}

}  // namespace

Server::Server(io::Loop& loop, const Context& context, std::vector<Fd> sockets, Handler& handler,
               std::size_t room)
    : loop_(loop),
      context_(context),
      handler_(handler),
      room_(room),
      spare_(io::spare_descriptor()),
      retry_(context.clock,
             [this] {
               for (io::Watch& socket : sockets_) socket.wait_readable();
             }),
      check_(context.clock, [this] {
        if (served_.empty() && wound_down_) std::exchange(wound_down_, nullptr)();
      }) {
  for (Fd& socket : sockets) {
    const auto index = static_cast<std::ptrdiff_t>(sockets_.size());
    sockets_.emplace_back(loop, std::move(socket),
                          [this, index] { accept(*std::next(sockets_.begin(), index)); });
    sockets_.back().wait_readable();
  }
}

void Server::end_keep_alive() {
  keeps_alive_ = false;
  for (auto& [id, connection] : served_) connection.end_keep_alive();
}

void Server::wind_down(std::function<void()> done, Ending ending) {
  // Closing a socket resets the clients in its queue, whose requests may already have been sent.
  for (io::Watch& socket : sockets_) {
    while (ending == Ending::patient && served_.size() < room_) {
      auto accepted = io::accept_from(socket.fd());
      if (!accepted) break;
      add(served_, std::move(*accepted));
    }
  }
  sockets_.clear();
  wound_down_ = std::move(done);
  for (auto& [id, connection] : served_) connection.wind_down(ending);
  check_.soon();
}

void Server::accept(io::Watch& socket) {
  for (int i = 0; i < accepts_per_turn; ++i) {
    auto accepted = io::accept_from(socket.fd());
    if (accepted) {
      admit(std::move(*accepted));
      continue;
    }
    const int error = accepted.error();
    if (error == EAGAIN) break;
    if (error == ECONNABORTED || error == EINTR) continue;
    // The client is still queued, so waiting on the socket would wake us again at once.
    if ((error != EMFILE && error != ENFILE) || !spare_) {
      if (!spare_) spare_ = io::spare_descriptor();
      return retry_.start(accept_retry);
    }
    spare_.reset();
    bool dismissed = false;
    if (const auto last = io::accept_from(socket.fd())) {
      dismiss(*last, no_room(true));
      dismissed = true;
    }
    spare_ = io::spare_descriptor();
    if (!dismissed) return retry_.start(accept_retry);
  }
  socket.wait_readable();
}

void Server::admit(Fd socket) {
  const std::size_t limit = context_.limits.max_connections;
  if (served_.size() < std::min(limit, room_)) {
    Connection& added = add(served_, std::move(socket));
    if (!keeps_alive_) added.end_keep_alive();
  } else if (turned_away_.size() < most_turned_away) {
    add(turned_away_, std::move(socket)).turn_away(no_room(room_ < limit));
  } else {
    dismiss(socket, no_room(room_ < limit));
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

Response Server::no_room(bool out_of_descriptors) {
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
