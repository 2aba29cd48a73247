#include "json/view.hpp"

#include <charconv>
#include <cmath>

#include "json/lexical.hpp"
#include "json/passes.hpp"

namespace mcpkeep::json {
namespace {

// Takes the next key or value from the inside of a container. Absent at its end.
View take(std::string_view& rest) {
  const auto separates = [](char c) { return c == ',' || c == ':' || is_space(c); };
  while (!rest.empty() && separates(rest.front())) rest.remove_prefix(1);
  if (rest.empty()) return {};
  std::size_t length = 1;
  if (rest.front() == '"') {
    const std::size_t run = plain_run(rest.substr(1, short_string_bytes));
    length = rest[1 + run] == '"' ? run + 2 : fastest_passes().string_length(rest);
  } else if (rest.front() == '{' || rest.front() == '[') {
    length = fastest_passes().container_length(rest);
  } else {
    while (length < rest.size() && !separates(rest[length])) ++length;
  }
  const View value = View::trusted(rest.substr(0, length));
  rest.remove_prefix(length);
  return value;
}

std::string_view inside(View container) {
  return container.text().substr(1, container.text().size() - 2);
}

template <typename Number>
std::optional<Number> parse(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

Kind View::kind() const {
  if (text_.empty()) return Kind::absent;
  switch (text_.front()) {
    case '{': return Kind::object;
    case '[': return Kind::array;
    case '"': return Kind::string;
    case 'n': return Kind::null;
    case 't':
    case 'f': return Kind::boolean;
    default: return Kind::number;
  }
}

std::string View::string() const {
  const std::string_view text = escaped();
  const std::size_t backslash = text.find('\\');
  if (backslash == std::string_view::npos) return std::string(text);
  std::string value;
  value.reserve(text.size());
  value += text.substr(0, backslash);
  fastest_passes().append_unescaped(value, text.substr(backslash));
  return value;
}

bool View::equals(std::string_view value) const {
  if (!is_string()) return false;
  const std::string_view raw = escaped();
  if (!raw.empty() && !value.empty() && raw[0] != value[0] && raw[0] != '\\') return false;
  // Escapes only lengthen a string, and by six times at most.
  if (raw.size() < value.size() || raw.size() > 6 * value.size()) return false;
  return raw.find('\\') == std::string_view::npos ? raw == value : string() == value;
}

std::optional<std::int64_t> View::integer() const {
  if (kind() != Kind::number) return std::nullopt;
  if (const auto exact = parse<std::int64_t>(text_)) return exact;
  constexpr double first_inexact = 9007199254740992.0;
  const auto real = number();
  if (!real || std::trunc(*real) != *real || std::abs(*real) >= first_inexact) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::optional<double> View::number() const {
  return kind() == Kind::number ? parse<double>(text_) : std::nullopt;
}

View View::operator[](std::string_view key) const {
  View found;
  for (const Member& member : members()) {
    if (member.key.equals(key)) found = member.value;
  }
  return found;
}

Members::Members(View object) {
  if (!object.is_object()) return;
  rest_ = inside(object);
  ++*this;
}

Members& Members::operator++() {
  member_.key = take(rest_);
  member_.value = take(rest_);
  return *this;
}

Elements::Elements(View array) {
  if (!array.is_array()) return;
  rest_ = inside(array);
  ++*this;
}

Elements& Elements::operator++() {
  element_ = take(rest_);
  return *this;
}

}  // namespace mcpkeep::json
