// Finds a request's body in the bytes after its head, by its length or by its chunks. Beast's own
// reading of chunks depends on how the bytes arrive: it follows a quote past the end of its line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/limits.hpp"

namespace mcpkeep::http {

class BodyDecoder {
 public:
  enum class Event { more, data, done, malformed, body_too_long, line_too_long };

  struct Step {
    Event event;
    std::string_view data;  // the next bytes of the body, with `Event::data`
  };

  // Without a length, the body is chunked.
  BodyDecoder(const Limits& limits, std::optional<std::uint64_t> length);

  // Takes what it can from the front of `bytes`. The rest must be offered again.
  Step read(std::string_view& bytes);

 private:
  enum class Part { plain, chunk_header, chunk, chunk_end, trailer, done };

  std::optional<Event> read_line(std::string_view& bytes);
  std::optional<Event> on_chunk_header(std::string_view line);

  const Limits& limits_;
  Part part_;
  std::uint64_t left_;         // of the plain body or the chunk
  std::uint64_t claimed_ = 0;  // by all chunks so far
  std::size_t trailer_bytes_ = 0;
  std::size_t searched_ = 0;  // for the end of the line
};

}  // namespace mcpkeep::http
