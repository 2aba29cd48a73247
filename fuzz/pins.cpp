// A pin's file, and the difference that is shown of its tools.
#include "config/pins.hpp"

#include "base/text.hpp"
#include "commands/pin/review.hpp"
#include "require.hpp"

namespace mcpkeep::fuzz {
namespace {

void check_pin(std::string_view text) {
  const auto read = config::parse_definitions(text);
  if (!read || read->empty()) return;
  const auto again = config::parse_definitions(config::Pin().text_with(*read));
  require(again && *again == *read, "what is written is read back the same");

  const config::Definitions first = {*read->begin()};
  const auto changes = app::changes_from(first, *read, {});
  require(app::with_changes(first, *read, changes) == *read, "accepting leaves no change");
  for (const app::ToolChange& change : changes) {
    const std::string shown = app::difference_of(change, {});
    require(shown == printable_lines(shown), "a difference cannot steer a terminal");
  }
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mcpkeep::fuzz::check_pin(mcpkeep::fuzz::text_of(data, size));
  return 0;
}
