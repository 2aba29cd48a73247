#include "wire/sniffer.hpp"

#include <utility>

#include "base/text.hpp"
#include "json/lexical.hpp"
#include "json/scan.hpp"
#include "json/write.hpp"

namespace mcpkeep::wire {
namespace {

constexpr std::size_t longest_token = 128;

// A token that was cut short could be another valid one.
json::View whole(const std::string& token) {
  if (token.size() >= longest_token) return {};
  const auto scanned = json::scan(token, 0);
  return scanned ? scanned->value : json::View();
}

// A small JSON value that the classifier treats like the value that starts with this token.
json::View stand_in(const std::string& token) {
  if (const json::View value = whole(token)) return value;
  switch (token.front()) {
    case '{': return json::View::trusted("{}");
    case '"': return json::View::trusted(R"("")");
    default: return json::View::trusted("0");
  }
}

}  // namespace

void Sniffer::feed(std::string_view bytes) {
  while (!bytes.empty() && state_ != State::hopeless) {
    const std::size_t run = state_ == State::in_string ? json::plain_run(bytes) : 0;
    if (run > 0) {
      keep(bytes.substr(0, run));
      bytes.remove_prefix(run);
    } else {
      step(bytes.front());
      bytes.remove_prefix(1);
    }
  }
}

void Sniffer::step(char c) {
  switch (state_) {
    case State::before:
      if (json::is_space(c) || byte_order_mark.find(c) != std::string_view::npos) return;
      state_ = c == '{' ? State::between_tokens : State::hopeless;
      depth_ = 1;
      return;
    case State::between_tokens:
      if (json::is_space(c)) {
        // One space is kept, or `1 2` would pass for 12.
        if (!token_.empty() && token_.back() != ' ') keep(" ");
        return;
      }
      if (depth_ == 1 && c == ':') {
        key_ = std::exchange(token_, {});
        return;
      }
      if (depth_ == 1 && (c == ',' || c == '}' || c == ']')) {
        if (c != ',') state_ = c == '}' ? State::after : State::hopeless;
        end_member();
        return;
      }
      if (c == '"') state_ = State::in_string;
      if (c == '{' || c == '[') ++depth_;
      if (c == '}' || c == ']') --depth_;
      break;
    case State::in_string:
      if (c == '"') state_ = State::between_tokens;
      if (c == '\\') state_ = State::in_escape;
      break;
    case State::in_escape: state_ = State::in_string; break;
    case State::after:
      if (!json::is_space(c)) state_ = State::hopeless;
      return;
    case State::hopeless: return;
  }
  keep({&c, 1});
}

void Sniffer::keep(std::string_view bytes) {
  token_ += bytes.substr(0, longest_token - token_.size());
}

void Sniffer::end_member() {
  const json::View key = whole(key_);
  std::size_t i = 0;
  while (i < values_.size() && !key.equals(member_names[i])) ++i;
  if (i == values_.size()) {
    has_others_ = true;
    has_garbled_key_ |= !key.is_string() && !(key_.size() == longest_token && key_[0] == '"');
  } else if (!values_[i].empty() && (key.equals("id") || key.equals("method"))) {
    state_ = State::hopeless;
  } else {
    values_[i] = token_;
  }
  key_.clear();
  token_.clear();
}

// The classifier judges a small message of the same shape, so the two cannot disagree.
Sniffed Sniffer::verdict() const {
  if (state_ != State::after || !whole(values_.front()).has_value()) return {};
  json::Writer writer;
  writer.begin_object();
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (!values_[i].empty()) writer.key(member_names[i]).value(stand_in(values_[i]));
  }
  if (has_others_) writer.key("other").null();
  const std::string shape = writer.end_object().take();
  const Message message = classify(json::View::trusted(shape));
  // A garbled key may have been "method", which makes a bare id a request.
  const bool is_bare = !message.method.has_value() && !message.result.has_value() && !message.error;
  if (is_bare && has_garbled_key_) return {};
  return {message.kind, json::Text(message.id)};
}

}  // namespace mcpkeep::wire
