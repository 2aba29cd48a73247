// An HTTP request, as a plain value.
#pragma once

#include <cstddef>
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

  // The target without its query, and without the scheme and host that a proxy's client adds.
  std::string_view path() const;
  // The value of `name` in the query, not decoded.
  std::optional<std::string_view> query(std::string_view name) const;
  // Whether the query has `name` alone, or set to `true` or `1`.
  bool has_switch(std::string_view name) const;
  // The first of that name, which is given in lower case.
  std::optional<std::string_view> field(std::string_view name) const;
};

// A `%` that no two hexadecimal digits follow stands for itself.
std::string percent_decoded(std::string_view text);

}  // namespace mcpkeep::http
