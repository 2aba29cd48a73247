// The line framer and the sniffer. The first byte is the longest line, the second the size of the
// pieces, and the rest is a server's output.
#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "json/scan.hpp"
#include "require.hpp"
#include "wire/transcript.hpp"

namespace mcpkeep::fuzz {
namespace {

std::vector<std::string> framed(std::string_view bytes, std::size_t limit, std::size_t piece) {
  Budget budget(SIZE_MAX);
  wire::Transcript transcript(limit, budget);
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    transcript.framer.feed(bytes.substr(at, piece));
  }
  transcript.events.emplace_back(transcript.framer.pending());
  return transcript.events;
}

void check_sniffer(std::string_view line) {
  wire::Sniffer sniffer;
  sniffer.feed(line);
  const wire::Sniffed sniffed = sniffer.verdict();
  if (sniffed.kind != wire::Message::Kind::none) {
    require(static_cast<bool>(json::scan(sniffed.id.text(), 0)), "a sniffed id is valid JSON");
  }
  const auto scanned = json::scan(line, 64);
  if (!scanned) return;
  const wire::Message message = wire::classify(scanned->value);
  const json::Kind id = message.id.kind();
  const bool usable_id =
      (id == json::Kind::number || id == json::Kind::string) && message.id.text().size() < 100;
  if (usable_id || sniffed.kind != wire::Message::Kind::none) {
    require(describe(sniffed) == describe(message.kind, message.id),
            "the sniffer agrees with the classifier");
  }
}

void check(std::string_view bytes, std::size_t limit, std::size_t piece) {
  require(framed(bytes, limit, piece) == framed(bytes, limit, mebibyte),
          "the lines do not depend on the pieces");
  std::vector<std::string> lines = framed(bytes, SIZE_MAX, piece);
  lines.pop_back();
  for (const std::string& line : lines) {
    require(!trimmed(line).empty() && line.find('\n') == std::string::npos, "a line is one line");
    check_sniffer(line);
  }
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  mcpkeep::fuzz::check(mcpkeep::fuzz::text_of(data + 2, size - 2), data[0], 1 + data[1] % 16);
  return 0;
}
