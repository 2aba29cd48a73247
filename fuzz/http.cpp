// The request reader. The first byte gives the limits, the second the size of the pieces, and the
// rest is what a client sends.
#include "http/server/transcript.hpp"
#include "require.hpp"

namespace mcpkeep::fuzz {
namespace {

void check(std::string_view bytes, std::size_t limit, std::size_t piece) {
  const Limits limits{.max_message_bytes = limit, .max_header_bytes = 2 * limit};
  Budget budget(mebibyte);
  http::Transcript whole(limits, budget);
  whole.feed(bytes);
  require(whole.events == http::read_in_pieces(bytes, limits, 0, piece),
          "the requests do not depend on the pieces");
  require(whole.reader.request().body.size() <= limit, "a body stays within its limit");
  if (whole.refused) {
    require(is_strict_json(whole.reader.refusal().body), "a refusal is valid JSON");
  } else {
    require(whole.unread.size() <= limits.max_header_bytes, "what is left over is bounded");
  }
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  mcpkeep::fuzz::check(mcpkeep::fuzz::text_of(data + 2, size - 2), 1 + data[0], 1 + data[1] % 16);
  return 0;
}
