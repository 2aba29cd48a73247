#include "wire/lines.hpp"

#include <utility>

#include "base/text.hpp"

namespace mcpkeep::wire {

LineFramer::LineFramer(std::size_t max_line_bytes, Budget& budget, Sink& sink)
    : max_line_bytes_(max_line_bytes),
      sink_(sink),
      charge_(budget, [this] { drop(DroppedLine::Cause::no_memory); }) {}

void LineFramer::feed(std::string_view bytes) {
  for (;;) {
    const std::size_t end = bytes.find('\n');
    if (end == std::string_view::npos) return hold(bytes);
    if (partial_.empty() && !dropping_ && end <= max_line_bytes_) {
      deliver(bytes.substr(0, end));
    } else {
      hold(bytes.substr(0, end));
      end_line();
    }
    bytes.remove_prefix(end + 1);
  }
}

void LineFramer::hold(std::string_view bytes) {
  if (bytes.empty()) return;
  if (!dropping_) {
    const std::size_t size = partial_.size() + bytes.size();
    // A last CR may turn out to be part of the line ending.
    if (size - (bytes.back() == '\r' ? 1 : 0) > max_line_bytes_) {
      drop(DroppedLine::Cause::too_long);
    } else if (!charge_.grow_to(size)) {
      drop(DroppedLine::Cause::no_memory);
    }
  }
  if (dropping_) {
    dropping_->feed(bytes);
  } else {
    // Growing by doubling would copy a long line once more in total. Reserved memory that is not
    // used is not resident.
    constexpr std::size_t long_line = std::size_t{128} * 1024;
    constexpr std::size_t room_for_it = std::size_t{2} * 1024 * 1024;
    if (partial_.size() + bytes.size() > long_line && partial_.capacity() < room_for_it)
      partial_.reserve(room_for_it);
    partial_ += bytes;
  }
}

void LineFramer::drop(DroppedLine::Cause cause) {
  dropping_ = Dropping{cause};
  dropping_->feed(std::exchange(partial_, {}));
  charge_.set(0);
}

void LineFramer::end_line() {
  if (dropping_) {
    const DroppedLine line{dropping_->cause, dropping_->size, dropping_->sniffer.verdict(),
                           std::move(dropping_->start)};
    dropping_.reset();
    sink_.on_dropped_line(line);
    return;
  }
  // A finished line can no longer be dropped to free memory. Whatever is made from it takes over
  // its share of the budget.
  charge_.set(0);
  finished_.swap(partial_);
  deliver(finished_);
  std::string().swap(finished_);
}

std::string LineFramer::keep(std::string_view line) {
  std::string kept;
  if (line.data() == finished_.data()) {
    kept.swap(finished_);
    kept.resize(line.size());
  } else {
    kept.reserve(line.size() + 1);  // most often, a line feed is added
    kept = line;
  }
  return kept;
}

void LineFramer::deliver(std::string_view line) {
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.starts_with('{') || !trimmed(line).empty()) sink_.on_line(line);
}

void LineFramer::Dropping::feed(std::string_view bytes) {
  constexpr std::size_t sample_bytes = 200;
  start += bytes.substr(0, sample_bytes - start.size());
  size += bytes.size();
  sniffer.feed(bytes);
}

}  // namespace mcpkeep::wire
