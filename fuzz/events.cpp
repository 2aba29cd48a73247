// The framer of server-sent events. The first two bytes give its limit and the size of the pieces.
#include "base/limits.hpp"
#include "base/url.hpp"
#include "require.hpp"
#include "wire/event_transcript.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mcpkeep;
  using fuzz::require;
  if (size < 2) return 0;
  const std::string_view bytes = fuzz::text_of(data + 2, size - 2);
  const wire::EventTranscript whole(bytes, data[0], mebibyte);
  const wire::EventTranscript pieces(bytes, data[0], 1 + data[1] % 16);
  require(whole.events == pieces.events && whole.bookmark.last_id == pieces.bookmark.last_id &&
              whole.bookmark.retry == pieces.bookmark.retry,
          "the events do not depend on the pieces");
  require(is_field_value(whole.bookmark.last_id), "an id can stand in a header");
  for (const std::string& event : whole.events)
    require(event.find_first_of("\r\n") == std::string::npos, "an event is one line");
  return 0;
}
