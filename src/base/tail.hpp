// The last bytes of a stream that may be endless.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mcpkeep {

class Tail {
 public:
  explicit Tail(std::size_t capacity) : capacity_(capacity) {}

  void append(std::string_view bytes) {
    if (bytes.size() > capacity_) bytes.remove_prefix(bytes.size() - capacity_);
    // Dropping the front only at twice the capacity keeps small appends cheap.
    if (bytes_.size() + bytes.size() > 2 * capacity_) bytes_.erase(0, bytes_.size() - capacity_);
    bytes_ += bytes;
  }

  std::string_view bytes() const {
    const std::string_view all = bytes_;
    return all.size() > capacity_ ? all.substr(all.size() - capacity_) : all;
  }

 private:
  std::size_t capacity_;
  std::string bytes_;
};

}  // namespace mcpkeep
