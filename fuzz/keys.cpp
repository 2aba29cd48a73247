// The files of API keys, and signed session ids. The input is tried as each.
#include "auth/key_format.hpp"
#include "front/mcp/session_id.hpp"
#include "json/scan.hpp"
#include "require.hpp"

namespace mcpkeep::fuzz {
namespace {

void check_keys(std::string_view text) {
  for (const std::string& key : auth::keys_in_lines(text))
    require(!key.empty() && key.find('\n') == std::string::npos, "a key is a part of one line");
  const auto named = auth::parse_named_keys(text);
  if (!named) return;
  const auto again = auth::parse_named_keys(auth::format_named_keys(*named));
  require(again && *again == *named, "keys are read as they were written");
  auth::Keys keys;
  auth::add_named_keys(keys, *named);
  require(keys.size() == named->size(), "each key has a digest of its own");
}

void check_ids(std::string_view text) {
  const front::SessionIds ids("secret");
  const front::SessionIds::Date now;
  require(!ids.open(text, {"a", "all"}, now), "only an id that was issued opens");
  const auto scanned = json::scan(text, 1000);
  if (!scanned || scanned->has_bad_utf8) return;
  const std::string id = ids.issue({"a", "all"}, scanned->value, now + Duration(1));
  require(id.size() < 1300, "an id fits a header");
  require(ids.open(id, {"a", "all"}, now).has_value(), "an id that was issued opens");
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mcpkeep::fuzz::check_keys(mcpkeep::fuzz::text_of(data, size));
  mcpkeep::fuzz::check_ids(mcpkeep::fuzz::text_of(data, size));
  return 0;
}
