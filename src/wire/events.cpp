#include "wire/events.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <utility>

#include "base/text.hpp"
#include "base/url.hpp"

namespace mcpkeep::wire {
namespace {

constexpr std::size_t longest_field_name = 16;  // more than any that we know, with a BOM
constexpr std::size_t longest_field_value = 4096;

void append_up_to(std::string& out, std::string_view piece, std::size_t limit) {
  out += piece.substr(0, limit - out.size());
}

}  // namespace

EventFramer::EventFramer(std::size_t max_data_bytes, Budget& budget, Bookmark& bookmark, Sink& sink)
    : bookmark_(bookmark), sink_(sink), data_(max_data_bytes, budget, *this) {}

void EventFramer::feed(std::string_view bytes) {
  // Both are searched for separately, which is fast, and no byte is searched twice.
  std::size_t feed = bytes.find('\n');
  std::size_t carriage = bytes.find('\r');
  for (std::size_t at = 0; at < bytes.size();) {
    if (feed < at) feed = bytes.find('\n', at);
    if (carriage < at) carriage = bytes.find('\r', at);
    const std::size_t end = std::min({feed, carriage, bytes.size()});
    const bool completes_crlf = std::exchange(is_after_cr_, end == carriage) && feed == at;
    take(bytes.substr(at, end - at));
    if (end < bytes.size() && !completes_crlf) end_line();
    at = end + 1;
  }
}

void EventFramer::take(std::string_view piece) {
  if (state_ == State::name) {
    const std::size_t colon = piece.find(':');
    append_up_to(name_, piece.substr(0, colon), longest_field_name);
    if (colon == std::string_view::npos) return;
    piece.remove_prefix(colon + 1);
    begin_value();
  }
  if (piece.empty()) return;
  if (std::exchange(state_, State::value) == State::space && piece.front() == ' ')
    piece.remove_prefix(1);
  if (name_ == "data") return add_data(piece);
  append_up_to(value_, piece, longest_field_value + 1);
}

void EventFramer::begin_value() {
  state_ = State::space;
  if (std::exchange(is_first_line_, false) && name_.starts_with(byte_order_mark))
    name_.erase(0, byte_order_mark.size());
  if (name_ == "data" && std::exchange(has_data_, true)) add_data({&instead_of_line_break, 1});
}

void EventFramer::add_data(std::string_view piece) {
  data_bytes_ += piece.size();
  data_.feed(piece);
}

void EventFramer::end_line() {
  const bool is_blank = state_ == State::name && name_.empty();
  if (state_ == State::name) begin_value();
  if (name_ == "event") {
    type_ = value_;
  } else if (name_ == "id") {
    // The id is sent back in a header. Keeping an older id instead would make the server repeat
    // events.
    id_ = value_.size() <= longest_field_value && is_field_value(value_) ? value_ : "";
  } else if (name_ == "retry") {
    std::uint32_t milliseconds = 0;
    const char* const last = value_.data() + value_.size();
    const auto [end, error] = std::from_chars(value_.data(), last, milliseconds);
    if (error == std::errc() && end == last) bookmark_.retry = Duration(milliseconds);
  }
  state_ = State::name;
  name_.clear();
  value_.clear();
  if (is_blank) end_event();
}

void EventFramer::end_event() {
  if (id_) bookmark_.last_id = *std::exchange(id_, std::nullopt);
  data_bytes_ = 0;
  if (std::exchange(has_data_, false)) data_.feed("\n");
  type_.clear();
}

void EventFramer::on_line(std::string_view line) {
  sink_.on_event(type_.empty() ? std::string_view("message") : type_, line);
}

}  // namespace mcpkeep::wire
