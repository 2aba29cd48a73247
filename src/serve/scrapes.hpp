// Answers /metrics. Memory is measured on the worker, once for all who ask meanwhile. Loop thread
// only.
#pragma once

#include <functional>
#include <list>
#include <string>

#include "gateway/gateway.hpp"
#include "http/server/handler.hpp"
#include "runtime/runtime.hpp"

namespace mcpkeep::serve {

class Scrapes : Pinned {
 public:
  // `more` gives further metrics, which are for admins only. This must outlive the exchanges.
  Scrapes(runtime::Runtime& runtime, gateway::Gateway& gateway, std::function<std::string()> more)
      : runtime_(runtime), gateway_(gateway), more_(std::move(more)) {}

  void answer(const gateway::Caller& caller, http::Exchange& exchange);

 private:
  struct Scrape;

  void on_measured(const gateway::MemoryByPid& memory);
  std::string own_metrics() const;

  runtime::Runtime& runtime_;
  gateway::Gateway& gateway_;
  std::function<std::string()> more_;
  std::list<Scrape*> waiting_;
  bool is_measuring_ = false;
  Alive alive_;
};

}  // namespace mcpkeep::serve
