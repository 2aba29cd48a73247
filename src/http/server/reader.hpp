// From bytes to requests, one after another. It does no I/O.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/budget.hpp"
#include "base/limits.hpp"
#include "http/server/request.hpp"
#include "http/server/response.hpp"

namespace mcpkeep::http {

class RequestReader : Pinned {
 public:
  enum class Step {
    more,      // all that could be used has been
    head,      // the request is there but for its body: read on
    complete,  // call `next` when done with it
    refused,   // see `refusal`; nothing more can be read
  };

  // `on_shed` is called, from inside another buffer's use of the budget, when a body has been
  // dropped to make room. The next read then refuses the request.
  RequestReader(const Limits& limits, Budget& budget, std::function<void()> on_shed);
  ~RequestReader();

  // Takes what it can from the front of `bytes`. The rest must be offered again, with more after
  // it.
  Step read(std::string_view& bytes);

  const Request& request() const;
  const Response& refusal() const;
  void next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mcpkeep::http
