// Lets a callback that cannot be withdrawn, such as the end of disk work, outlive its receiver.
#pragma once

#include <memory>
#include <utility>

#include "base/pinned.hpp"

namespace mcpkeep {

class Alive : Pinned {
 public:
  // Returns a function that calls `callback` only while this object exists. Loop thread only.
  template <typename Callback>
  auto guard(Callback callback) const {
    if (!token_) token_ = std::make_shared<char>();
    return [token = std::weak_ptr(token_), callback = std::move(callback)](auto&&... args) mutable {
      if (!token.expired()) callback(std::forward<decltype(args)>(args)...);
    };
  }

 private:
  // made on first use, since most owners never guard a callback
  mutable std::shared_ptr<char> token_;
};

}  // namespace mcpkeep
