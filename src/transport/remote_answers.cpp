// What the remote transport makes of each response.
#include <algorithm>

#include "json/scan.hpp"
#include "transport/remote_failure.hpp"
#include "transport/remote_link.hpp"

namespace mcpkeep::transport {
namespace {

using namespace std::chrono_literals;

constexpr int most_redirects = 5;
// A connection can be used again only if its stream has ended, which a server does after the reply.
constexpr Duration time_to_end_stream = 1s;
// Some servers send no head until they have an event.
constexpr Duration time_to_open_stream = 500ms;
// Before a stream is taken up again, unless its server has named a time.
constexpr Duration usual_retry = 1s;
constexpr Duration shortest_retry = 50ms;
constexpr Duration longest_retry = 60s;
// Attempts in a row to take up a reply's stream.
constexpr int most_resumptions = 3;

Duration retry_delay(const wire::Bookmark& bookmark, int failures) {
  const Duration asked = std::max(bookmark.retry.value_or(usual_retry), shortest_retry);
  return std::max(asked, std::min<Duration>(asked * (1 << std::min(failures, 10)), longest_retry));
}

bool may_pass(const Failure& failure) {
  return is_out_of_reach(failure.kind) || failure.kind == FailureKind::disconnected ||
         failure.kind == FailureKind::server_error || failure.kind == FailureKind::rate_limited;
}

// How a server says that it is of the other kind, HTTP+SSE or Streamable HTTP.
bool suggests_other_transport(const Failure& failure) {
  return failure.kind == FailureKind::url_not_found || failure.kind == FailureKind::http_error;
}

}  // namespace

void RemoteLink::on_accepted(Errand& errand) {
  const Response& response = *errand.response;
  const bool opens = errand.method == "initialize" && !errand.is_resuming && !sse_endpoint_;
  const bool finds_endpoint =
      opens || errand.method == "server/discover" || errand.role == Role::sse;
  if (errand.redirected && finds_endpoint && !sse_endpoint_) endpoint_ = *errand.redirected;
  const std::string_view session = response.head().field("Mcp-Session-Id");
  if (opens && is_field_value(session)) session_ = session;
  if (!errand.is_get() || !response.is_stream()) return;
  errand.unauthorized.reset();
  errand.redirects = 0;
  const bool had_failed = std::exchange(errand.failures, 0) > 0;
  if (errand.role != Role::stream) return;
  had_stream_ = true;
  stream_wait_.stop();
  pump_.soon();
  // Changes may have been announced meanwhile.
  if (had_failed && errand.bookmark.last_id.empty()) listener_.on_renewed();
}

void RemoteLink::on_message(Errand& errand, std::string_view type, std::string_view text) {
  if (type == "endpoint") return on_endpoint(errand, text);
  if (type != "message") return;
  if (errand.role == Role::reopening && on_reopened(errand, text)) return;
  if (listener_.on_text(text) || std::exchange(has_logged_stray_, true)) return;
  context_.log(Level::warn, "sends other things than messages, which are skipped: {}",
               excerpt(text, 200));
}

void RemoteLink::on_endpoint(Errand& errand, std::string_view reference) {
  if (errand.role == Role::request && version_.empty())
    return errand.response->give_up({FailureKind::http_error, "speaks HTTP+SSE"});
  if (errand.role != Role::sse) return;
  auto url = resolve_url(endpoint_.url, trimmed(reference));
  if (!url || !url->has_origin_of(endpoint_.url)) {
    return close({FailureKind::bad_reply,
                  "named an endpoint for its messages that is not at " + endpoint_.url.origin()});
  }
  sse_endpoint_ = {std::move(*url), endpoint_.innermost};
  errand.timer.stop();
  if (gate_ == stream_mark) gate_.reset();
  pump_.soon();
}

// False if the text is some other message than the reply.
bool RemoteLink::on_reopened(Errand& errand, std::string_view text) {
  const auto scanned = json::scan(text, context_.limits.max_json_depth);
  const wire::Message reply = wire::classify(scanned ? scanned->value : json::View());
  if (reply.kind != wire::Message::Kind::reply) return false;
  if (errand.is_answered) return true;
  const json::View version = reply.result["protocolVersion"];
  if (!reply.result || (version.has_value() && !version.equals(version_))) {
    close({.kind = FailureKind::disconnected,
           .reason = "ended its session, and would not open another like it",
           .retry_after = 0ms});
    return true;
  }
  settle(errand);
  send(wire::notification("notifications/initialized", {}));
  listener_.on_renewed();
  return true;
}

void RemoteLink::settle(Errand& errand) {
  errand.is_answered = true;
  if (state_ != State::open || !errand.response || errand.response->is_over())
    return retire(errand);
  errand.wait(Wait::end_of_stream, time_to_end_stream);
}

void RemoteLink::on_end(Errand& errand, std::optional<Failure> failure) {
  const http::Head& head = errand.response->head();
  if (errand.is_answered) return retire(errand);
  if (head.redirects(errand.is_get() ? "GET" : "POST")) return redirect(errand);
  if (head.status >= 300) return on_refused(errand);
  if (errand.role == Role::request) return on_unanswered(errand, std::move(failure));
  if (errand.role == Role::one_way && !failure) return end_one_way(errand);
  if (!failure && errand.response->is_stream())
    failure = {FailureKind::disconnected, "closed its stream"};
  fail(errand, failure ? std::move(*failure) : failure_of(head, errand.response->page(), words_));
}

void RemoteLink::on_timer(Errand& errand) {
  switch (errand.waits_for) {
    case Wait::deadline:
      return fail(errand, {FailureKind::timeout,
                           fmt::format("timed out: no answer within {} (http_timeout_ms)",
                                       duration_text(context_.limits.http_timeout_ms))});
    case Wait::end_of_stream: return retire(errand);
    case Wait::retry: return hold(errand);
    case Wait::tools: listener_.on_text(errand.header_mismatch); return;
  }
}

void RemoteLink::redirect(Errand& errand) {
  const Response& response = *errand.response;
  if (++errand.redirects > most_redirects)
    return fail(errand, {FailureKind::http_error, "redirects without end"});
  Target target = target_of(errand);
  auto url = resolve_url(target.url, response.head().field("Location"));
  if (!url || !url->has_origin_of(target.url)) {
    target.innermost = response.zone();
    url = http::vet_discovered(std::move(url), target.innermost);
  }
  if (!url) {
    return fail(errand,
                {FailureKind::unreachable, "redirects to a URL that " + url.error().message});
  }
  target.url = std::move(*url);
  errand.redirected = std::move(target);
  hold(errand);
}

void RemoteLink::on_refused(Errand& errand) {
  const http::Head& head = errand.response->head();
  const std::string& page = errand.response->page();
  Failure failure = failure_of(head, page, words_);
  // A server of HTTP+SSE may answer a POST to this URL in any way.
  if (prefers_sse_ && errand.method == "server/discover" && head.status == 403)
    failure.kind = FailureKind::http_error;
  if (head.status == 401 || failure.kind == FailureKind::forbidden)
    return on_no_access(errand, std::move(failure));
  if (head.status == 429) {
    not_before_ = std::max(not_before_, context_.clock.now() + head.retry_after.value_or(0ms));
    return fail(errand, std::move(failure));
  }

  const bool is_fresh_request = errand.role == Role::request && !errand.is_resuming;
  if (errand.session && says_session_is_gone(head.status, page)) {
    // A server that does not know GET answers that with 404 too.
    const bool is_cured = (is_fresh_request && !std::exchange(errand.has_had_new_session, true)) ||
                          (errand.role == Role::stream && had_stream_);
    if (!is_cured) {
      failure.reason.replace(0, failure.reason.find(':'), "does not know its own session");
      return fail(errand, std::move(failure));
    }
    if (is_fresh_request) hold(errand);
    if (errand.session != sessions_) return;
    context_.log(Level::info, "its session has expired, and a new one is opened");
    return reopen();
  }
  if (!is_fresh_request) return fail(errand, std::move(failure));

  const wire::Message reply = message_in(page);
  const auto code = reply.error["code"].integer();
  const bool is_own = reply.kind == wire::Message::Kind::reply &&
                      wire::request_number(reply.id) == errand.id.integer();
  const bool is_of_modern_server =
      code == mcp::unsupported_version_code || code == mcp::header_mismatch_code;
  if (errand.method == "initialize" && !is_own && !is_of_modern_server && head.status < 500)
    return on_unanswered(errand, std::move(failure));
  if (code == mcp::header_mismatch_code && is_own && is_modern() && errand.method == "tools/call" &&
      errand.header_mismatch.empty()) {
    // The tool's schema has changed. The call goes again once we have the new one.
    errand.header_mismatch = page;
    hold(errand);
    held_.erase(errand.mark);
    errand.wait(Wait::tools, context_.limits.list_wait_ms);
    return listener_.on_renewed();
  }
  if (is_own) {
    listener_.on_text(page);
  } else if (is_of_modern_server) {
    failure.kind = FailureKind::rpc_error;
    failure.rpc_error = reply.error.text();
  }
  if (!errand.is_answered) fail(errand, std::move(failure));
  // It has been replaced by a server of the other era, which a new handshake will find.
  const bool wants_handshake =
      code == mcp::unsupported_version_code || says_session_is_gone(head.status, page);
  if (head.status == 400 && wants_handshake && !version_.empty() && !errand.session) {
    close({.kind = FailureKind::disconnected,
           .reason = "no longer speaks " + version_,
           .retry_after = 0ms});
  }
}

void RemoteLink::on_no_access(Errand& errand, Failure failure) {
  const http::Head& head = errand.response->head();
  // A new start costs one request, and must work as soon as the user has logged in.
  failure.retry_after = 0ms;
  if (const Url& url = target_of(errand).url; !url.has_origin_of(home_)) {
    failure.hints = {
        fmt::format("It redirects to {}, where no credentials follow: give the final "
                    "URL in its entry.",
                    url.origin())};
    return fail(errand, std::move(failure));
  }
  const auto challenge = oauth::challenge_of(head);
  if (account_ != nullptr && challenge && errand.role == Role::request &&
      (challenge->lacks_scope() || (!version_.empty() && errand.token.empty()))) {
    account_->note(*challenge);
  }
  // After a 403 too there may by now be another login.
  const bool is_curable = head.status == 401 || (challenge && challenge->lacks_scope());
  if (account_ != nullptr && is_curable && !errand.unauthorized) {
    if (head.status == 401) account_->reject(errand.token);
    errand.unauthorized.emplace(std::move(failure), head);
    errand.wants_other_token = true;
    return hold(errand);
  }
  advise_on_access(failure, head, remote_, account_);
  fail(errand, std::move(failure));
}

// The response to a request has ended without its reply.
void RemoteLink::on_unanswered(Errand& errand, std::optional<Failure> failure) {
  const Response& response = *errand.response;
  // The reply is to come on the stream.
  const bool is_only_accepted = sse_endpoint_ || (response.head().status == 202 && !is_modern());
  if (!failure && is_only_accepted && !errand.is_resuming) return;
  if (!failure && response.is_stream())
    failure = {.kind = FailureKind::disconnected,
               .reason = "closed its stream before the reply",
               .may_have_run = true};
  if (!failure) failure = failure_of(response.head(), response.page(), words_);

  if (errand.method == "initialize" && !has_tried_sse_ && suggests_other_transport(*failure)) {
    before_sse_ = std::move(failure);
    errand.redirected.reset();
    hold(errand);
    return begin_sse();
  }
  const bool can_resume = !errand.bookmark.last_id.empty() && !is_modern() &&
                          errand.method != "server/discover" && may_pass(*failure);
  if (!response.is_stream()) ++errand.failures;
  if (!can_resume || errand.failures >= most_resumptions) {
    if (errand.is_resuming && failure->kind != FailureKind::limit_exceeded) {
      failure = {FailureKind::disconnected,
                 "closed its stream before the reply: asked for the rest, it " + failure->reason};
    }
    return fail(errand, std::move(*failure));
  }
  if (errand.method == "initialize" && !session_.empty()) errand.session = sessions_;
  errand.is_resuming = true;
  errand.wait(Wait::retry, retry_delay(errand.bookmark, errand.failures));
}

void RemoteLink::end_one_way(Errand& errand) {
  retire(errand);
  if (errand.method != "notifications/initialized" || sse_endpoint_) return;
  add(stream_mark, Role::stream, {});
  stream_wait_.start(time_to_open_stream);
}

void RemoteLink::on_stream_ended(Errand& errand, const Failure& failure) {
  // A server may not yet have noticed the end of the last one, and then answers 409.
  if (!may_pass(failure) && !had_stream_) {
    context_.log(Level::debug, "has no stream for messages of its own: it {}", failure.reason);
    return retire(errand);
  }
  if (!errand.response || !errand.response->is_stream()) ++errand.failures;
  // Some servers end each stream at once. One that names a time means to be polled.
  const bool was_brief =
      !errand.bookmark.retry && context_.clock.now() - errand.launched < usual_retry;
  const int setbacks = std::max(errand.failures, was_brief ? errand.brief_streams : 0);
  errand.brief_streams = was_brief ? errand.brief_streams + 1 : 0;
  errand.unauthorized.reset();
  stream_wait_.stop();
  pump_.soon();
  errand.wait(Wait::retry,
              std::max(retry_delay(errand.bookmark, setbacks), failure.retry_after.value_or(0ms)));
}

void RemoteLink::on_sse_ended(Errand& errand, Failure failure) {
  if (sse_endpoint_) return close(std::move(failure));
  retire(errand);
  prefers_sse_ = false;
  Errand* const initialize = find(initialize_mark_);
  if (initialize == nullptr || (!before_sse_ && suggests_other_transport(failure))) return;
  // The first answer says more, unless this one is about access, or shows a web site.
  const bool is_telling = failure.kind == FailureKind::unauthorized ||
                          failure.kind == FailureKind::forbidden ||
                          failure.kind == FailureKind::html_page;
  fail(*initialize, before_sse_ && !is_telling ? *before_sse_ : std::move(failure));
}

}  // namespace mcpkeep::transport
