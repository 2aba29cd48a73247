// Bytes on their way to a non-blocking descriptor. Pieces are moved in, never copied, and each is
// freed as soon as it has been written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace mcpkeep::io {

class Outbox {
 public:
  enum class Flush { done, blocked, broken };

  void push(std::string piece);
  Flush flush(int fd);
  // Counts so many bytes as written.
  void consume(std::size_t count);
  void clear();

  bool empty() const { return first_ == pieces_.size(); }
  // The memory held, which includes the written part of a piece.
  std::size_t held() const { return held_; }
  std::uint64_t total_written() const { return total_written_; }

 private:
  std::vector<std::string> pieces_;
  std::size_t first_ = 0;   // the first piece that is not all written
  std::size_t offset_ = 0;  // in that piece
  std::size_t held_ = 0;
  std::uint64_t total_written_ = 0;
};

}  // namespace mcpkeep::io
