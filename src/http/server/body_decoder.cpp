#include "http/server/body_decoder.hpp"

#include <charconv>

#include "base/text.hpp"

namespace mcpkeep::http {
namespace {

constexpr std::string_view line_end = "\r\n";

}  // namespace

BodyDecoder::BodyDecoder(const Limits& limits, std::optional<std::uint64_t> length)
    : limits_(limits), part_(length ? Part::plain : Part::chunk_header), left_(length.value_or(0)) {
  if (length == 0U) part_ = Part::done;
}

BodyDecoder::Step BodyDecoder::read(std::string_view& bytes) {
  while (part_ != Part::done && !bytes.empty()) {
    if (part_ == Part::plain || part_ == Part::chunk) {
      const std::string_view data = bytes.substr(0, left_);
      bytes.remove_prefix(data.size());
      left_ -= data.size();
      if (left_ == 0) part_ = part_ == Part::plain ? Part::done : Part::chunk_end;
      return {Event::data, data};
    }
    if (part_ != Part::chunk_end) {
      if (const auto event = read_line(bytes)) return {*event};
    } else if (bytes.starts_with(line_end)) {
      bytes.remove_prefix(line_end.size());
      part_ = Part::chunk_header;
    } else {
      return {bytes == "\r" ? Event::more : Event::malformed};
    }
  }
  return {part_ == Part::done ? Event::done : Event::more};
}

// Returns nothing if it has taken a valid line.
std::optional<BodyDecoder::Event> BodyDecoder::read_line(std::string_view& bytes) {
  const std::size_t room = limits_.max_header_bytes - trailer_bytes_;
  const std::size_t end = bytes.substr(0, room).find('\n', searched_);
  if (end == std::string_view::npos) {
    searched_ = bytes.size();
    return bytes.size() >= room ? Event::line_too_long : Event::more;
  }
  std::string_view line = bytes.substr(0, end + 1);
  bytes.remove_prefix(line.size());
  searched_ = 0;
  // A proxy on the way may take a lone CR or LF for the end of the line, or may not.
  if (!line.ends_with(line_end) || line.find('\r') != end - 1) return Event::malformed;
  if (part_ == Part::chunk_header) return on_chunk_header(line.substr(0, end - 1));
  // A trailer arrives after the head has been screened, so its fields are not kept.
  trailer_bytes_ += line.size();
  if (line == line_end) part_ = Part::done;
  return std::nullopt;
}

std::optional<BodyDecoder::Event> BodyDecoder::on_chunk_header(std::string_view line) {
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), left_, 16);
  const std::string_view extensions = trimmed(line.substr(end - line.data()));
  if (error != std::errc() || !(extensions.empty() || extensions.starts_with(';'))) {
    return Event::malformed;
  }
  if (left_ > limits_.max_message_bytes - claimed_) return Event::body_too_long;
  claimed_ += left_;
  part_ = left_ == 0 ? Part::trailer : Part::chunk;
  return std::nullopt;
}

}  // namespace mcpkeep::http
