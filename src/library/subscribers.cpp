#include "library/subscribers.hpp"

#include "base/text.hpp"
#include "library/engine.hpp"
#include "library/values.hpp"

namespace mcpkeep::v1 {

struct Subscription::State {
  std::shared_ptr<library::Subscriber> subscriber;
  std::shared_ptr<library::Mailbox> mailbox;
};

void Subscription::End::operator()(State* state) const {
  const std::unique_ptr<State> owned(state);
  library::Subscriber& subscriber = *state->subscriber;
  std::unique_lock lock(subscriber.mutex);
  subscriber.has_ended = true;
  const bool is_in_use = subscriber.is_being_called;
  lock.unlock();
  // What the callback holds is let go now, unless it is the callback that has brought us here.
  if (!is_in_use) {
    subscriber.on_change = nullptr;
    subscriber.on_line = nullptr;
  }
  state->mailbox->post(
      [ended = state->subscriber](library::Engine& engine) { engine.subscribers().remove(ended); });
}

}  // namespace mcpkeep::v1

namespace mcpkeep::library {
namespace {

template <typename Callback, typename... Arguments>
void call_unless_ended(Subscriber& subscriber, const Callback& callback,
                       const Arguments&... arguments) {
  const std::lock_guard lock(subscriber.mutex);
  if (subscriber.has_ended || !callback) return;
  subscriber.is_being_called = true;
  try {
    callback(arguments...);
  } catch (...) {
    subscriber.is_being_called = false;
    throw;
  }
  subscriber.is_being_called = false;
}

}  // namespace

v1::Subscription subscription_of(std::shared_ptr<Subscriber> subscriber,
                                 std::shared_ptr<Mailbox> mailbox) {
  v1::Subscription subscription;
  v1::Access::state_of(subscription)
      .reset(new v1::Access::SubscriptionState{std::move(subscriber), std::move(mailbox)});
  return subscription;
}

Subscribers::Subscribers(io::Loop& loop, gateway::Gateway& gateway, Callbacks& callbacks)
    : loop_(loop),
      gateway_(gateway),
      callbacks_(callbacks),
      review_(loop.clock(), [this] { review(); }),
      follower_(gateway.pool(), std::bind_front(&Subscribers::on_note, this)) {
  gateway_.plain_caller().listener = this;
}

Subscribers::~Subscribers() {
  gateway_.plain_caller().listener = nullptr;
}

void Subscribers::watch(std::shared_ptr<Subscriber> subscriber) {
  review();
  watchers_.push_back(std::move(subscriber));
}

void Subscribers::follow(std::shared_ptr<Subscriber> subscriber) {
  auto copy =
      subscriber->fd ? std::make_unique<StderrCopy>(loop_, std::move(subscriber->fd)) : nullptr;
  readers_.push_back({std::move(subscriber), std::move(copy)});
}

void Subscribers::remove(const std::shared_ptr<Subscriber>& subscriber) {
  watchers_.remove(subscriber);
  readers_.remove_if([&](const Reader& reader) { return reader.subscriber == subscriber; });
}

void Subscribers::on_note(const pool::ServerGroup& group, const pool::LogEntry& note) {
  if (note.level) return notice();
  for (const Reader& reader : readers_) {
    const std::string& wanted = reader.subscriber->server;
    if (!wanted.empty() && !group.is_named(wanted)) continue;
    if (reader.copy) {
      reader.copy->add(note.text);
      continue;
    }
    callbacks_.add([subscriber = reader.subscriber, lines = note.text,
                    server = wanted.empty() ? group.server().name : wanted] {
      for (const std::string_view line : split(lines, '\n'))
        call_unless_ended(*subscriber, subscriber->on_line, server, line);
    });
  }
}

void Subscribers::review() {
  using Kind = v1::Change::Kind;
  review_.stop();
  std::map<std::string, Seen> before = std::exchange(seen_, {});
  Duration next_change = Duration::max();
  for (gateway::Server& server : gateway_.servers()) {
    const pool::ServerGroup* const group = server.group();
    const pool::Instance* const instance = foremost(server);
    Seen& now = seen_[server.name()];
    now.state = {state_of(server), group != nullptr ? group->starts() : 0, group};
    if (instance != nullptr && instance->catalog())
      now.tools = server.catalog_for(instance->catalog()).digests().tools;
    if (instance != nullptr && instance->backoff() > Duration::zero())
      next_change = std::min(next_change, instance->backoff());

    const auto known = before.extract(server.name());
    if (watchers_.empty()) continue;
    if (!known) {
      tell({Kind::added, status_of(server)});
      continue;
    }
    if (known.mapped().state != now.state) tell({Kind::state, status_of(server)});
    if (known.mapped().tools != now.tools) tell({Kind::tools, status_of(server)});
  }
  for (const auto& [name, seen] : before) tell({Kind::removed, {.name = name}});
  if (next_change != Duration::max()) review_.start(next_change);
}

void Subscribers::tell(const v1::Change& change) {
  for (const std::shared_ptr<Subscriber>& subscriber : watchers_) {
    callbacks_.add(
        [subscriber, change] { call_unless_ended(*subscriber, subscriber->on_change, change); });
  }
}

}  // namespace mcpkeep::library
