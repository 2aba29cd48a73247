#include "wire/sniffer.hpp"

#include <utility>

#include "json/lexical.hpp"
#include "json/scan.hpp"

namespace mcpkeep::wire {
namespace {

constexpr std::size_t longest_token = 128;

// A token that was cut short could be another valid one.
json::View whole(const std::string& token) {
  if (token.size() >= longest_token) return {};
  const auto scanned = json::scan(token, 0);
  return scanned ? scanned->value : json::View();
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
      if (json::is_space(c)) return;
      state_ = c == '{' ? State::between_tokens : State::hopeless;
      depth_ = 1;
      return;
    case State::between_tokens:
      if (json::is_space(c)) return;
      if (depth_ == 1 && c == ':') {
        key_ = std::exchange(token_, {});
        return;
      }
      if (depth_ == 1 && (c == ',' || c == '}' || c == ']')) {
        end_member();
        if (c != ',') state_ = c == '}' ? State::after : State::hopeless;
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
  if (key.equals("id")) {
    id_ = token_;
    ids_ = ids_ == 0 ? 1 : 2;
  }
  has_version_ |= key.equals("jsonrpc");
  has_method_ |= key.equals("method");
  has_outcome_ |= key.equals("result") || key.equals("error");
  key_.clear();
  token_.clear();
}

Sniffed Sniffer::verdict() const {
  const json::View id = whole(id_);
  if (state_ != State::after || !has_version_ || ids_ != 1 || !id.has_value()) return {};
  if (has_outcome_) return {Message::Kind::reply, json::Text(id)};
  if (has_method_) return {Message::Kind::request, json::Text(id)};
  return {};
}

}  // namespace mcpkeep::wire
