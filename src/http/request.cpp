#include "http/request.hpp"

#include <algorithm>

namespace mcpkeep::http {

std::string_view Request::path() const {
  std::string_view path = target;
  path = path.substr(0, path.find('?'));
  constexpr std::string_view scheme = "http://";
  if (!path.starts_with(scheme)) return path;
  return path.substr(std::min(path.find('/', scheme.size()), path.size()));
}

std::optional<std::string_view> Request::field(std::string_view name) const {
  for (std::string_view rest = fields; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (line.size() > name.size() && line[name.size()] == ':' && line.starts_with(name)) {
      return line.substr(name.size() + 1);
    }
    rest.remove_prefix(line.size() + 1);
  }
  return std::nullopt;
}

}  // namespace mcpkeep::http
