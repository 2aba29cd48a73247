// Makes the work that will answer a request, and gives it to the exchange to own.
#pragma once

#include <memory>
#include <utility>

#include "http/handler.hpp"

namespace mcpkeep::front {

template <typename Work, typename... Arguments>
Work& keep_new(http::Exchange& exchange, Arguments&&... arguments) {
  auto work = std::make_unique<Work>(std::forward<Arguments>(arguments)...);
  Work& kept = *work;
  exchange.keep(std::move(work));
  return kept;
}

}  // namespace mcpkeep::front
