#include "mcp/uri.hpp"

namespace mcpkeep::mcp {

bool could_expand_to(std::string_view uri_template, std::string_view uri) {
  for (bool first = true;; first = false) {
    const std::size_t open = uri_template.find('{');
    const std::size_t close = uri_template.find('}', open);
    if (close == std::string_view::npos) {
      return first ? uri == uri_template : uri.ends_with(uri_template);
    }
    // Taking the earliest place for each literal leaves the most room for the rest.
    const std::string_view literal = uri_template.substr(0, open);
    const std::size_t at =
        first ? (uri.starts_with(literal) ? 0 : std::string_view::npos) : uri.find(literal);
    if (at == std::string_view::npos) return false;
    uri.remove_prefix(at + literal.size());
    uri_template.remove_prefix(close + 1);
  }
}

bool is_within(std::string_view uri, std::string_view whole) {
  return uri.starts_with(whole) && (uri.size() == whole.size() || whole.ends_with('/') ||
                                    uri.find_first_of("/?#", whole.size()) == whole.size());
}

}  // namespace mcpkeep::mcp
