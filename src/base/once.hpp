// The callback that finishes an operation. It cannot be copied and it is empty from the moment that
// it is called, so the operation finishes at most once, and the callback may destroy its owner.
#pragma once

#include <cassert>
#include <concepts>
#include <functional>
#include <utility>

namespace mcpkeep {

template <typename... Arguments>
class Once {
 public:
  Once() = default;
  template <typename Function>
    requires(!std::same_as<Function, Once> && std::copy_constructible<Function> &&
             std::invocable<Function&, Arguments...>)
  Once(Function function) : function_(std::move(function)) {}

  Once(Once&& other) noexcept : function_(std::exchange(other.function_, nullptr)) {}
  Once& operator=(Once&& other) noexcept {
    function_ = std::exchange(other.function_, nullptr);
    return *this;
  }

  // Whether it has yet to be called.
  explicit operator bool() const { return function_ != nullptr; }

  // A second call is a bug: a debug build stops, and a release build ignores the call.
  void operator()(Arguments... arguments) {
    const auto function = std::exchange(function_, nullptr);
    assert(function);
    if (function) function(std::forward<Arguments>(arguments)...);
  }

 private:
  std::function<void(Arguments...)> function_;
};

}  // namespace mcpkeep
