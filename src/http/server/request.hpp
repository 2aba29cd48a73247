// An HTTP request, as a plain value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mcpkeep::http {

struct Request {
  std::string method;
  std::string target;
  bool is_1_0 = false;
  bool keep_alive = false;
  std::string fields;  // for each: the name in lower case, a colon, the value, a line feed
  std::string body;
  // One bit for each field, by `mark_of` its name, so that most that are missing cost no search.
  std::uint64_t marks = UINT64_MAX;
  std::uint64_t repeated_marks = UINT64_MAX;

  static std::uint64_t mark_of(std::string_view name) {
    return std::uint64_t{1} << (name.empty() ? 0 : (name.size() * 5 + name.front()) % 64);
  }

  // The target without its query, and without the scheme and host that a proxy's client adds.
  std::string_view path() const;
  // The value of `name` in the query, not decoded.
  std::optional<std::string_view> query(std::string_view name) const;
  // Whether the query has `name` alone, or set to `true` or `1`.
  bool has_switch(std::string_view name) const;
  // The first of that name, which is given in lower case.
  std::optional<std::string_view> field(std::string_view name) const;
  // The same, but nothing if there are several.
  std::optional<std::string_view> only_field(std::string_view name) const;
};

}  // namespace mcpkeep::http
