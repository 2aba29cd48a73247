// Makes the work that will answer a request, and gives it to the exchange to own.
#pragma once

#include <memory>
#include <utility>

#include "gateway/catalog_wait.hpp"
#include "http/server/handler.hpp"

namespace mcpkeep::front {

template <typename Work, typename... Arguments>
Work& keep_new(http::Exchange& exchange, Arguments&&... arguments) {
  auto work = std::make_unique<Work>(std::forward<Arguments>(arguments)...);
  Work& kept = *work;
  exchange.keep(std::move(work));
  return kept;
}

// For an answer that waits for nothing else.
struct PendingCatalogs final : http::Pending {
  explicit PendingCatalogs(const Context& context) : catalog_wait(context) {}

  gateway::CatalogWait catalog_wait;
};

}  // namespace mcpkeep::front
