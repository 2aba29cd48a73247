#include "library/subscribers.hpp"

#include "base/text.hpp"
#include "gateway/status.hpp"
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
  // The callback and all that it holds are released now, unless the callback itself is ending the
  // subscription.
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
      events_(gateway.supervisor(), {}, [this](const std::string&, const gateway::LogEntry& entry) {
        if (entry.level) notice();
      }) {
  events_.follow();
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
  Reader& reader = readers_.emplace_back(std::move(subscriber));
  if (reader.subscriber->fd)
    reader.copy = std::make_unique<StderrCopy>(loop_, std::move(reader.subscriber->fd));
  reader.feed
      .emplace(gateway_.supervisor(), reader.subscriber->server,
               std::bind_front(&Subscribers::pass_on, this, std::cref(reader)))
      .follow();
}

void Subscribers::remove(const std::shared_ptr<Subscriber>& subscriber) {
  watchers_.remove(subscriber);
  readers_.remove_if([&](const Reader& reader) { return reader.subscriber == subscriber; });
}

void Subscribers::pass_on(const Reader& reader, const std::string& server,
                          const gateway::LogEntry& entry) {
  if (entry.level) return;
  if (reader.copy) return reader.copy->add(entry.text);
  // Two names may share a process, and the subscriber gets the one that it asked for.
  const std::string& wanted = reader.subscriber->server;
  callbacks_.add([subscriber = reader.subscriber, lines = entry.text,
                  name = wanted.empty() ? server : wanted] {
    for (const std::string_view line : split(lines, '\n'))
      call_unless_ended(*subscriber, subscriber->on_line, name, line);
  });
}

void Subscribers::review() {
  using Kind = v1::Change::Kind;
  review_.stop();
  std::map<std::string, Seen> before = std::exchange(seen_, {});
  Duration next_change = Duration::max();
  for (gateway::Server& server : gateway_.servers()) {
    const gateway::Status status = status_of(server);
    Seen& now = seen_[server.name()];
    now.state = {status.state, status.starts, status.generation};
    if (status.catalog) now.tools = server.catalog_for(status.catalog).digests().tools;
    if (status.backoff > Duration::zero()) next_change = std::min(next_change, status.backoff);

    const auto known = before.extract(server.name());
    if (watchers_.empty()) continue;
    if (!known) {
      tell({Kind::added, public_status_of(server)});
      continue;
    }
    if (known.mapped().state != now.state) tell({Kind::state, public_status_of(server)});
    if (known.mapped().tools != now.tools) tell({Kind::tools, public_status_of(server)});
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
