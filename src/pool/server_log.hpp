// The latest of what a server has written to stderr, and of what we have logged about it.
#pragma once

#include <list>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"

namespace mcpkeep::pool {

struct Note {
  Time time;
  std::optional<Level> level;  // of a record of ours; without it, the text is from stderr
  std::string text;            // one or more lines, masked but not yet printable, with no last LF
};

class Journal {
 public:
  static constexpr std::size_t capacity = 128 * kibibyte;

  const Note& add(Note note) {
    bytes_ += size_of(note);
    notes_.push_back(std::move(note));
    for (; bytes_ > capacity && notes_.size() > 1; notes_.pop_front())
      bytes_ -= size_of(notes_.front());
    return notes_.back();
  }

  const std::list<Note>& notes() const { return notes_; }

 private:
  static std::size_t size_of(const Note& note) { return sizeof note + note.text.size(); }

  std::list<Note> notes_;
  std::size_t bytes_ = 0;
};

}  // namespace mcpkeep::pool
