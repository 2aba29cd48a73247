#include "transport/remote_response.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace mcpkeep::transport {
namespace {

constexpr std::size_t largest_page = 64 * kibibyte;
// A body's own line ending is no part of its message.
constexpr std::size_t line_ending_bytes = 2;

}  // namespace

Response::Response(http::Client& client, const Context& context, const Route& route,
                   const http::Outgoing& request, Expecting expecting, wire::Bookmark& bookmark,
                   Listener& listener)
    : context_(context),
      expecting_(expecting),
      bookmark_(bookmark),
      listener_(listener),
      transfer_(client, route, request, *this) {}

void Response::cancel() {
  is_over_ = true;
  transfer_.cancel();
}

void Response::give_up(Failure failure) {
  cancel();
  failure.may_have_run = true;
  listener_.on_end(std::move(failure));
}

void Response::on_head(const http::Head& head) {
  head_ = head;
  if (!head.is_success()) return;
  const std::size_t limit = context_.limits.max_message_bytes;
  if (expecting_ != Expecting::nothing && head.has_type("text/event-stream"))
    events_.emplace(limit, context_.budget, bookmark_,
                    static_cast<wire::EventFramer::Sink&>(*this));
  listener_.on_accepted();
  if (is_over_ || events_ || expecting_ != Expecting::reply) return;
  const std::string_view length = head.field("Content-Length");
  std::size_t size = 0;
  std::from_chars(length.data(), length.data() + length.size(), size);
  if (size > limit + line_ending_bytes) refuse_size();
}

void Response::on_body(std::string_view bytes) {
  if (events_) {
    events_->feed(bytes);
    if (!is_over_ && expecting_ == Expecting::reply &&
        events_->unfinished_bytes() > context_.limits.max_message_bytes) {
      refuse_size();
    }
  } else if (bytes.find('\n') == std::string_view::npos &&
             bytes.find('\r') == std::string_view::npos) {
    take_plain(bytes);
  } else {
    std::string line(bytes);
    std::ranges::replace_if(
        line, [](char c) { return c == '\n' || c == '\r'; }, wire::instead_of_line_break);
    take_plain(line);
  }
}

// Servers label JSON as all sorts of things, so its first byte decides.
void Response::take_plain(std::string_view bytes) {
  const std::size_t limit = context_.limits.max_message_bytes + line_ending_bytes;
  body_bytes_ += bytes.size();
  if (!json_ && page_.empty()) {
    bytes.remove_prefix(std::min(bytes.find_first_not_of(" \t\xEF\xBB\xBF"), bytes.size()));
    if (head_.is_success() && expecting_ == Expecting::reply &&
        (bytes.starts_with('{') || bytes.starts_with('['))) {
      json_.emplace(limit, context_.budget, static_cast<wire::LineFramer::Sink&>(*this));
    }
  }
  if (body_bytes_ > limit && page_.empty()) return refuse_size();
  if (json_) return json_->feed(bytes);
  page_ += bytes.substr(0, largest_page - page_.size());
  if (page_.size() < largest_page) return;
  cancel();
  listener_.on_end(std::nullopt);
}

void Response::refuse_size() {
  give_up({FailureKind::limit_exceeded,
           fmt::format("sent a message over the limit of {} bytes (max_message_bytes)",
                       context_.limits.max_message_bytes)});
}

void Response::on_end(std::optional<Failure> failure) {
  if (json_ && !failure) json_->feed("\n");
  if (!std::exchange(is_over_, true)) listener_.on_end(std::move(failure));
}

void Response::on_event(std::string_view type, std::string_view data) {
  if (!is_over_) listener_.on_message(type, data);
}

void Response::on_dropped_event(const wire::DroppedLine& data) {
  if (!is_over_) listener_.on_dropped(data);
}

}  // namespace mcpkeep::transport
