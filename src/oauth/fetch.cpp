#include "oauth/fetch.hpp"

#include <fmt/core.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "json/scan.hpp"

namespace mcpkeep::oauth {
namespace {

constexpr std::size_t largest_answer = mebibyte;
constexpr int most_hops = 5;

}  // namespace

json::View Answer::object() const {
  const auto scanned = json::scan(body, 32);
  return scanned && scanned->value.is_object() ? scanned->value : json::View();
}

std::string Answer::complaint() const {
  std::string text = fmt::format("HTTP {}", head.status);
  const auto [error, description] = json::pick(object(), {"error", "error_description"}).values;
  if (error.is_string()) text += ", " + shortened(error.string(), 80);
  if (description.is_string()) text += ": " + shortened(description.string(), 300);
  return printable_line(text);
}

Fetch::Fetch(http::Client& client, const Route& route, http::Outgoing request, Duration limit,
             Done done)
    : client_(client),
      route_(route),
      request_(std::move(request)),
      body_(request_.body),
      done_(std::move(done)),
      deadline_(client.clock(), [this, limit] {
        fail(FailureKind::timeout, "timed out: no answer within " + duration_text(limit));
      }) {
  request_.body = body_;
  deadline_.start(limit);
  start();
}

void Fetch::start() {
  answer_ = {};
  transfer_.emplace(client_, route_, request_, static_cast<Receiver&>(*this));
}

void Fetch::on_head(const http::Head& head) {
  answer_.head = head;
  answer_.zone = transfer_->zone();
  if (head.redirects(request_.method)) return redirect();
  // An event stream may never end, so its body is not read.
  if (head.has_type("text/event-stream")) finish(std::move(answer_));
}

void Fetch::redirect() {
  if (++redirects_ > most_hops) return fail(FailureKind::http_error, "redirects without end");
  auto target = resolve_url(request_.url, answer_.head.field("Location"));
  if (!target || !target->has_origin_of(request_.url)) {
    if (request_.method != std::string_view("GET")) return finish(std::move(answer_));
    target = http::vet_discovered(std::move(target), answer_.zone);
    if (!target)
      return fail(FailureKind::http_error, "redirects to a URL that " + target.error().message);
    request_.fields.clear();
    request_.innermost = answer_.zone;
  }
  request_.url = std::move(*target);
  start();
}

void Fetch::on_body(std::string_view bytes) {
  if (answer_.body.size() + bytes.size() > largest_answer)
    return fail(FailureKind::limit_exceeded, "sent an answer of over 1 MiB");
  answer_.body += bytes;
}

void Fetch::on_end(std::optional<Failure> failure) {
  failure ? finish(std::move(*failure)) : finish(std::move(answer_));
}

void Fetch::fail(FailureKind kind, std::string reason) {
  Failure failure{kind, std::move(reason)};
  failure.may_have_run = transfer_->is_written();
  finish(std::move(failure));
}

void Fetch::finish(Fetched fetched) {
  deadline_.stop();
  transfer_.reset();
  done_(std::move(fetched));
}

}  // namespace mcpkeep::oauth
