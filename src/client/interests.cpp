#include "client/interests.hpp"

#include <algorithm>

#include "json/write.hpp"

namespace mcpkeep::client {
namespace {

// A server that ends each subscription at once must not keep us busy.
constexpr Duration listen_delay{5000};
// The delay after a broken connection. It doubles each time.
constexpr Duration first_relisten_delay{1000};
constexpr Duration longest_listen_delay{60'000};

}  // namespace

Interests::Interests(const Context& context, Connection& connection, const mcp::Greeting& greeting,
                     std::function<void()> on_gap)
    : context_(context),
      connection_(connection),
      greeting_(greeting),
      on_gap_(std::move(on_gap)),
      changed_(context.clock, [this] { listen(); }),
      listen_again_(context.clock, [this] {
        listen();
        on_gap_();
      }) {
  if (greeting.era == mcp::Era::modern) listen();
}

void Interests::subscribe(const std::string& uri, SentByCaller is_sent) {
  if (!uris_.insert(uri).second) return;
  if (greeting_.era == mcp::Era::modern) return changed_.soon();
  if (is_sent == SentByCaller::no && greeting_.capability("resources")["subscribe"].is_true()) {
    tell("resources/subscribe", "uri", uri);
  }
}

void Interests::unsubscribe(const std::string& uri, SentByCaller is_sent) {
  if (uris_.erase(uri) == 0) return;
  if (greeting_.era == mcp::Era::modern) return changed_.soon();
  if (is_sent == SentByCaller::no && greeting_.capability("resources")["subscribe"].is_true()) {
    tell("resources/unsubscribe", "uri", uri);
  }
}

// A modern server is told with each request instead.
void Interests::set_log_level(mcp::LogLevel level) {
  if (level == level_ || greeting_.era == mcp::Era::modern || !greeting_.capability("logging"))
    return;
  level_ = level;
  tell("logging/setLevel", "level", name_of(level));
}

void Interests::restate() {
  if (greeting_.era == mcp::Era::modern) return listen();
  if (const auto level = std::exchange(level_, std::nullopt)) set_log_level(*level);
  for (const std::string& uri : std::exchange(uris_, {})) subscribe(uri, SentByCaller::no);
}

void Interests::flush() {
  if (changed_.running()) listen();
}

void Interests::listen() {
  changed_.stop();
  json::Writer filter;
  filter.begin_object();
  for (const std::string_view list : {"tools", "prompts", "resources"}) {
    if (greeting_.capability(list)["listChanged"].is_true()) {
      filter.key(std::string(list) + "ListChanged").boolean(true);
    }
  }
  if (!uris_.empty() && greeting_.capability("resources")["subscribe"].is_true()) {
    filter.key("resourceSubscriptions").begin_array();
    for (const std::string& uri : uris_) filter.string(uri);
    filter.end_array();
  }
  const std::string wanted = filter.end_object().take();
  if (wanted == "{}") return listen_.clear();

  // The old subscription ends after the new one has begun, so that no update is missed.
  Call& call = listen_.emplace_back(context_.clock, context_.budget);
  call.request = {"subscriptions/listen", R"({"notifications":)" + wanted + "}",
                  Request::Purpose::upkeep};
  connection_.start(call, [this, began = context_.clock.now()](const Outcome& outcome) {
    if (context_.clock.now() - began > longest_listen_delay) broken_listens_ = 0;
    if (outcome) return listen_again_.start(listen_delay);
    const FailureKind kind = outcome.error().kind;
    if (kind == FailureKind::disconnected || kind == FailureKind::server_error ||
        kind == FailureKind::rate_limited || is_out_of_reach(kind)) {
      const Duration delay = first_relisten_delay * (1 << std::min(broken_listens_++, 8));
      return listen_again_.start(std::min(delay, longest_listen_delay));
    }
    context_.log(Level::warn, "will not announce changes to its tools: it {}",
                 outcome.error().reason);
  });
  if (listen_.size() > 1) listen_.pop_front();
}

void Interests::tell(std::string_view method, std::string_view key, std::string_view value) {
  const auto place = requests_.emplace(requests_.end(), context_.clock, context_.budget);
  place->request = {method,
                    json::Writer().begin_object().key(key).string(value).end_object().take(),
                    Request::Purpose::upkeep, context_.limits.list_timeout_ms};
  connection_.start(*place, [this, place, method](const Outcome& outcome) {
    if (!outcome) context_.log(Level::debug, "given {}, it {}", method, outcome.error().reason);
    requests_.erase(place);
  });
}

}  // namespace mcpkeep::client
