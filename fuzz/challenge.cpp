// WWW-Authenticate.
#include "oauth/challenge.hpp"

#include "require.hpp"

namespace mcpkeep::fuzz {
namespace {

std::string in_quotes(std::string_view value) {
  std::string out = "\"";
  for (const char c : value) (c == '"' || c == '\\' ? out += '\\' : out) += c;
  return out + '"';
}

void check(std::string_view header) {
  require(oauth::parse_challenge("Basic realm=" + in_quotes(header) +
                                 ", Bearer error=" + in_quotes(header)) ==
              oauth::Challenge{.error = std::string(header)},
          "what stands in quotes stays there");
  const auto found = oauth::parse_challenge(header);
  if (!found) return;
  require(oauth::parse_challenge("Bearer error=" + in_quotes(found->error) +
                                 ", resource_metadata=" + in_quotes(found->resource_metadata) +
                                 ", scope=\"" + oauth::joined(found->scopes) + '"') == found,
          "a challenge survives being written out");
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mcpkeep::fuzz::check(mcpkeep::fuzz::text_of(data, size));
  return 0;
}
