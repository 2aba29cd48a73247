#include "serve/drain.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace mcpkeep::serve {
namespace {

// With no new request for this long, the load balancer is taken to have noticed.
constexpr Duration drain_quiet{2000};
constexpr Duration drain_interval{50};

}  // namespace

Drain::Drain(gateway::Gateway& gateway, http::Server& server, Duration limit, Once<> done)
    : context_(gateway.context()),
      traffic_(gateway.traffic),
      server_(server),
      limit_(limit),
      done_(std::move(done)),
      began_(context_.clock.now()),
      review_(context_.clock, [this] { review(); }),
      deadline_(context_.clock, [this] {
        context_.log(Level::warn, "the drain is over after {}, with {} open", duration_text(limit_),
                     counted(traffic_.open, "call"));
        finish();
      }) {
  server_.end_keep_alive();
  review_.start(drain_interval);
  deadline_.start(limit);
}

// The port stays open while calls are, as their clients may have questions to answer. But callers
// who never stop coming are refused from half time, or the last of their calls would be cut off.
void Drain::review() {
  const Time now = context_.clock.now();
  const bool is_quiet =
      now - std::max(began_, traffic_.last_began) >= std::min(drain_quiet, limit_ / 2);
  const bool keeps_listening = is_quiet ? traffic_.open > 0 : now - began_ < limit_ / 2;
  if (keeps_listening) return review_.start(drain_interval);
  server_.wind_down([this] { finish(); }, http::Ending::graceful);
}

void Drain::finish() {
  review_.stop();
  deadline_.stop();
  if (done_) done_();
}

}  // namespace mcpkeep::serve
