// Lets a callback that cannot be withdrawn, such as the end of disk work, outlive its receiver.
#pragma once

#include <memory>
#include <utility>

#include "base/pinned.hpp"

namespace mcpkeep {

class Alive : Pinned {
 public:
  // The result calls `callback` unless this has been destroyed. Both are for the loop thread only.
  template <typename Callback>
  auto guard(Callback callback) const {
    if (!token_) token_ = std::make_shared<char>();
    return [token = std::weak_ptr(token_), callback = std::move(callback)](auto&&... args) mutable {
      if (!token.expired()) callback(std::forward<decltype(args)>(args)...);
    };
  }

 private:
  mutable std::shared_ptr<char> token_;  // made on first use, which most calls never come to
};

}  // namespace mcpkeep
