#include "http/server/request.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace mcpkeep::http {

namespace {

std::optional<std::string_view> find_field(std::string_view lines, std::string_view name) {
  while (lines.size() > name.size()) {
    const std::size_t end = lines.find('\n');
    if (lines[name.size()] == ':' && lines.starts_with(name))
      return lines.substr(name.size() + 1, end - name.size() - 1);
    lines.remove_prefix(end + 1);
  }
  return std::nullopt;
}

}  // namespace

std::string_view Request::path() const {
  std::string_view path = target;
  path = path.substr(0, path.find('?'));
  constexpr std::string_view scheme = "http://";
  if (!path.starts_with(scheme)) return path;
  return path.substr(std::min(path.find('/', scheme.size()), path.size()));
}

std::optional<std::string_view> Request::query(std::string_view name) const {
  const std::size_t mark = target.find('?');
  if (mark == std::string::npos) return std::nullopt;
  for (const std::string_view pair : split(std::string_view(target).substr(mark + 1), '&')) {
    if (pair.starts_with(name) && pair.substr(name.size()).starts_with('='))
      return pair.substr(name.size() + 1);
  }
  return std::nullopt;
}

bool Request::has_switch(std::string_view name) const {
  if (const auto value = query(name)) return equals_ignoring_case(*value, "true") || value == "1";
  const std::size_t mark = target.find('?');
  return mark != std::string::npos &&
         std::ranges::count(split(std::string_view(target).substr(mark + 1), '&'), name) > 0;
}

std::optional<std::string_view> Request::field(std::string_view name) const {
  return (marks & mark_of(name)) != 0 ? find_field(fields, name) : std::nullopt;
}

std::optional<std::string_view> Request::only_field(std::string_view name) const {
  const auto value = field(name);
  if (!value || (repeated_marks & mark_of(name)) == 0) return value;
  const std::string_view rest(value->data() + value->size() + 1, fields.data() + fields.size());
  return find_field(rest, name) ? std::nullopt : value;
}

}  // namespace mcpkeep::http
