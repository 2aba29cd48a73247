// Cuts a byte stream into lines. The lines do not depend on how the bytes were split, each byte is
// looked at a fixed number of times, and a line too large to hold costs only itself.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/budget.hpp"
#include "wire/sniffer.hpp"

namespace mcpkeep::wire {

struct DroppedLine {
  enum class Cause { too_long, no_memory };

  Cause cause;
  std::size_t size;
  Sniffed message;
  std::string start;  // its first bytes
};

class LineFramer : Pinned {
 public:
  // Neither call may destroy or feed the framer.
  class Sink {
   public:
    // Never blank, and without a line ending or byte order mark. Valid during the call only.
    virtual void on_line(std::string_view line) = 0;
    virtual void on_dropped_line(const DroppedLine& line) = 0;

   protected:
    ~Sink() = default;
  };

  LineFramer(std::size_t max_line_bytes, Budget& budget, Sink& sink);

  void feed(std::string_view bytes);

  // For a sink that is to keep the line that it has been given. A long one is not copied, so the
  // view is valid no longer.
  std::string keep(std::string_view line);

  // The unfinished line, or the start of it if it is being dropped.
  std::string_view pending() const { return dropping_ ? dropping_->start : partial_; }

 private:
  struct Dropping {
    DroppedLine::Cause cause;
    std::string start;
    std::size_t size = 0;
    Sniffer sniffer;

    void feed(std::string_view bytes);
  };

  void hold(std::string_view bytes);
  void drop(DroppedLine::Cause cause);
  void end_line();
  void deliver(std::string_view line);

  std::size_t max_line_bytes_;
  Sink& sink_;
  std::string partial_;
  std::string finished_;  // while it is delivered
  Charge charge_;
  std::optional<Dropping> dropping_;
};

}  // namespace mcpkeep::wire
