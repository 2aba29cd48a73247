// Cuts a stream of server-sent events into messages, under the same limits as lines.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "wire/lines.hpp"

namespace mcpkeep::wire {

// What is needed to resume a stream.
struct Bookmark {
  std::string last_id;
  std::optional<Duration> retry;
};

// JSON must stay on one line for those who pass it on. Where it allows a line break it allows a tab
// too, and nowhere else.
inline constexpr char instead_of_line_break = '\t';

class EventFramer final : LineFramer::Sink, Pinned {
 public:
  // Neither call may destroy or feed the framer.
  class Sink {
   public:
    // The data is never blank, and is one line. It is valid during the call only.
    virtual void on_event(std::string_view type, std::string_view data) = 0;
    virtual void on_dropped_event(const DroppedLine& data) = 0;

   protected:
    ~Sink() = default;
  };

  EventFramer(std::size_t max_data_bytes, Budget& budget, Bookmark& bookmark, Sink& sink);

  void feed(std::string_view bytes);

  // The size of the unfinished event's data so far.
  std::size_t unfinished_bytes() const { return data_bytes_; }

 private:
  enum class State { name, space, value };

  void on_line(std::string_view line) override;
  void on_dropped_line(const DroppedLine& line) override { sink_.on_dropped_event(line); }

  void take(std::string_view piece);
  void begin_value();
  void end_line();
  void end_event();
  void add_data(std::string_view piece);

  Bookmark& bookmark_;
  Sink& sink_;
  LineFramer data_;
  State state_ = State::name;
  std::string name_;
  std::string value_;  // of any field but `data`
  std::string type_;
  std::optional<std::string> id_;
  std::size_t data_bytes_ = 0;
  bool has_data_ = false;
  bool is_first_line_ = true;
  bool is_after_cr_ = false;
};

}  // namespace mcpkeep::wire
